"""Reviews, small and large."""

import json
import shutil
import sys
from pathlib import Path
from statistics import median

from benchmark.bench import ONE_CALL, Row
from benchmark.changes import changed_repository, with_findings

_FROM_PYTHON = "import asyncio, crosscheck; assert asyncio.run(crosscheck.review(skip_judge=True, fresh=True)).findings"


def small_review(bench):
    root = changed_repository(bench.scratch / "repo", files=3, changed_lines=8).root
    bench.answer_with(with_findings)

    def review(*args):
        timed = bench.time_command("review", "--fresh", *args, cwd=root)
        assert timed.output.startswith("needs fixes · 3 of 3"), timed.output
        return timed

    def first_ever():
        shutil.rmtree(root / ".crosscheck")
        return review("--skip-judge").seconds

    runs = bench.repeat(lambda: review("--skip-judge"))
    work = "`review --skip-judge`, 3 files, 3 reviewers, whole process"
    yield Row(work, median(run.seconds for run in runs), baseline=ONE_CALL, at_most=1.35)
    yield Row("The same, peak memory", max(run.megabytes for run in runs), "MB", at_most=100)
    yield Row("The same, first run in a repository", bench.median(first_ever), baseline=ONE_CALL, at_most=1.35)
    seconds = bench.median(lambda: bench.time_process(sys.executable, "-c", _FROM_PYTHON, cwd=root).seconds)
    yield Row("The same from Python, whole process", seconds, baseline=ONE_CALL)
    with bench.mcp(cwd=root) as client:
        seconds = bench.median(lambda: client.seconds_to_call("review", skip_judge=True, fresh=True))
    yield Row("The same over MCP", seconds, baseline=ONE_CALL)
    seconds = bench.median(lambda: review().seconds)
    yield Row("With cross-examination and the judge", seconds, baseline=("three calls in turn", 3.0), at_most=3.4)


def large_review(bench):
    root = changed_repository(bench.scratch / "repo", files=2000, changed_lines=26).root
    bench.answer_with(with_findings)
    diffs = bench.repeat(lambda: bench.time_process(shutil.which("git"), "diff", cwd=root))
    baseline = "`git diff`", median(diff.seconds for diff in diffs)

    def review():
        bench.server.calls.clear()
        timed = bench.time_command("review", "--fresh", "--skip-judge", "--json", cwd=root)
        coverage = json.loads(timed.output)["coverage"]
        assert len(coverage["reviewed"]) + len(coverage["skipped"]) == 2000
        return bench.server.calls[0].at - timed.started, timed.seconds, timed.megabytes

    first, whole, megabytes = zip(*bench.repeat(review), strict=True)
    work = f"`review`, 2,000 files, {len(diffs[0].output) / 1e6:.1f} MB diff: first request"
    yield Row(work, median(first), baseline=baseline, at_most=1.5)
    yield Row(f"The same, whole process ({len(bench.server.calls)} requests, 8 at a time per vendor)", median(whole))
    yield Row("The same, peak memory", max(megabytes), "MB", at_most=250)


def second_review(bench):
    repository = changed_repository(bench.scratch / "repo", files=40, changed_lines=8)
    bench.configure("cache.enabled = false")
    bench.answer_with(with_findings)

    def review():
        bench.server.calls.clear()
        seconds = bench.time_command("review", cwd=repository.root).seconds
        return sum(len((call.system + call.user).encode()) for call in bench.server.calls) / 1000, seconds

    first, _ = review()
    edited = repository.root / "pkg0/module7.py"
    edited.write_text(edited.read_text().replace("# checked", "# checked again"))
    bench.answer_with(lambda call: None)
    work = "Prompts of a second review, after editing 1 file of 40"
    yield Row(work, review()[0], "kB", baseline=("the first review", first), ratio_at_most=0.15)
    sent, seconds = zip(*bench.repeat(review), strict=True)
    assert not any(sent)
    yield Row("A review with nothing changed, which calls no model", median(seconds))


def run_folder(bench):
    """Timed inside one process, since the rest of a review is far noisier than this is long."""
    root = changed_repository(bench.scratch / "repo", files=3, changed_lines=8).root
    bench.answer_with(with_findings)
    script = Path(__file__).with_name("time_run_folder.py")
    for findings, limit in ((0, 0.06), (1000, 1)):
        seconds = bench.median(
            lambda n=findings: float(bench.time_process(sys.executable, script, str(n), cwd=root).output)
        )
        size = f"{findings:,} findings" if findings else "a small review"
        yield Row(f"Writing the run folder and report, {size}", seconds, at_most=limit)


SCENARIOS = [small_review, large_review, second_review, run_folder]
