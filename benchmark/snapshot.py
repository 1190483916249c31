"""The copy of the code that agent CLIs work in."""

import asyncio
import shutil
import tempfile
import time
from statistics import median
from unittest import mock

from benchmark.bench import Row
from benchmark.changes import changed_repository
from crosscheck.engine.snapshot import Snapshot, State
from crosscheck.system.git import Git

FILES = 20_000
MAX_ROUNDS = 3  # each leaves three copies to delete at the end


def snapshot(bench):
    repository = changed_repository(bench.scratch / "repo", files=FILES, changed_lines=0)
    repository.git("add", "--all")
    repository.git("gc", "--quiet")  # packed, like a clone
    head = repository.git("rev-parse", "HEAD")
    repository.write({"pkg0/module0.py": "edited = True\n"})
    megabytes = sum(path.stat().st_size for path in repository.root.glob("pkg*/*")) / 1e6

    # Nothing is deleted between measurements: some file systems are slow to reuse what has just been freed.
    def checkout_index():
        prefix = f"--prefix={tempfile.mkdtemp(dir=bench.scratch)}/"
        return bench.time_process(shutil.which("git"), "checkout-index", "--all", prefix, cwd=repository.root).seconds

    async def time_once(state, make):
        copy = Snapshot(Git(repository.root, bench.env), state, ["dummy-key-of-the-user"], print)
        started = time.monotonic()
        await make(copy)
        return time.monotonic() - started

    def in_turn():
        with mock.patch("tempfile.tempdir", str(bench.scratch)):
            jobs = [(State(), Snapshot.folder), (State(head=head), Snapshot.folder), (State(), Snapshot.digest)]
            return checkout_index(), *(asyncio.run(time_once(*job)) for job in jobs)

    rounds = [in_turn() for _ in range(min(bench.runs, MAX_ROUNDS))]
    git, working_tree, commit, digest = map(median, zip(*rounds, strict=True))
    baseline = "`git checkout-index`", git
    work = f"Snapshot of a working tree, {FILES:,} files, {megabytes:.0f} MB, masked"
    yield Row(work, working_tree, baseline=baseline, ratio_at_most=2)
    yield Row("The same of a commit", commit, baseline=baseline, ratio_at_most=2)
    yield Row("The working tree's digest, for the reply cache", digest, baseline=baseline)


SCENARIOS = [snapshot]
