"""Agent CLIs: a panel of them, finding them, and what we add to each real one."""

import json
import sys
from functools import partial
from statistics import median

from benchmark.bench import Row
from benchmark.changes import changed_repository
from harness import real_clis
from harness.model_server import opinion
from harness.stand_ins import PROGRAMS, StandIns

_SECONDS_BY_LANE = {"claude": 0.5, "codex": 1.0, "opencode": 1.5, "gemini-cli": 2.0}

# What a review imports for its API panelists is loaded before the clock starts.
_DETECTION = """
import asyncio, os, time
import crosscheck.backends.api
from crosscheck.backends.prices import Prices
from crosscheck.settings.environment import Environment
from crosscheck.settings.model import Settings

async def detect(env):
    started = time.perf_counter()
    from crosscheck.backends.lanes.discovery import lane_backends, lane_flags
    lane_flags(env)
    lanes = lane_backends(Settings(), env, Prices(env.cache_folder))
    probes = await asyncio.gather(*(lane.probe() for lane in lanes))
    print(time.perf_counter() - started, sum(probe.problem is None for probe in probes))

asyncio.run(detect(Environment(os.environ)))
"""

# Runs a lane's program exactly as a review would, and reports the time that the program alone took.
_PROGRAM_ALONE = """
import sys, time
from crosscheck.cli.main import main
from crosscheck.system import process

async def timed(*args, run=process.run_to_files, **options):
    started = time.monotonic()
    finished = await run(*args, **options)
    print(time.monotonic() - started, file=open(sys.argv[1], "w"), flush=True)
    return finished

process.run_to_files = timed
main(sys.argv[2:])
"""


def lane_panel(bench):
    root = changed_repository(bench.scratch / "repo", files=3, changed_lines=8).root
    StandIns(bench.server, bench.env).install(*_SECONDS_BY_LANE)
    bench.answer_with(lambda call: opinion(delay=_SECONDS_BY_LANE[call.vendor]))

    def review():
        timed = bench.time_command("review", "--fresh", "--skip-judge", cwd=root)
        assert "4 of 4" in timed.output, timed.output
        return timed.seconds

    slowest = max(_SECONDS_BY_LANE.values())
    work = "`review --skip-judge`, four stand-in CLIs, whole process"
    yield Row(work, bench.median(review), baseline=("the slowest", slowest), at_most=slowest + 0.5)


def lane_detection(bench):
    def milliseconds(usable):
        seconds, found = bench.time_process(sys.executable, "-c", _DETECTION).output.split()
        assert int(found) == usable
        return float(seconds) * 1000

    yield Row("Finding agent CLIs, none installed, no cache", bench.median(lambda: milliseconds(0)), "ms", at_most=30)
    StandIns(bench.server, bench.env).install(*PROGRAMS)
    cached = bench.median(lambda: milliseconds(len(PROGRAMS)))
    yield Row("The same, all seven installed, logins cached", cached, "ms", at_most=30)


def real_cli_overhead(bench):
    """Needs the CLIs that `scripts/dev.py real` installs, and `python -m scripts.offline` around the benchmark."""
    if not (real_clis.FOLDER.exists() and real_clis.has_only_loopback()):
        return
    root = changed_repository(bench.scratch / "repo", files=3, changed_lines=8).root
    alone = bench.scratch / "alone"

    def review(slug):
        arguments = "review", "--fresh", "--skip-judge", "--json", "--providers", slug
        timed = bench.time_process(sys.executable, "-c", _PROGRAM_ALONE, alone, *arguments, cwd=root)
        assert json.loads(timed.output)["verdict"] == "approve", timed.output
        return timed.seconds - float(alone.read_text()), float(alone.read_text())

    for slug in real_clis.PACKAGES:
        bench.env |= real_clis.set_up(slug, bench.server.agent_url, bench.env)
        ours, theirs = map(median, zip(*bench.repeat(partial(review, slug)), strict=True))
        yield Row(f"`review` by the real {slug}: time outside its process", ours, baseline=("its process", theirs))


SCENARIOS = [lane_panel, lane_detection, real_cli_overhead]
