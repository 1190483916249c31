"""What it costs to run a command in the sandbox."""

import asyncio
import os
import time
from pathlib import Path

from benchmark.bench import Row
from crosscheck.system import process
from crosscheck.system.sandbox.job import Job, Limits
from crosscheck.system.sandbox.running import find_sandbox

NOTHING = ["/bin/sh", "-c", ":"]


def sandbox(bench):
    async def seconds(running):
        started = time.monotonic()
        assert (await running).exit_code == 0
        return time.monotonic() - started

    found = asyncio.run(find_sandbox({"PATH": os.environ["PATH"]}))
    bare = bench.median(lambda: asyncio.run(seconds(process.run(NOTHING, cwd=Path("/"), env={}, max_bytes=1))))
    inside = bench.median(lambda: asyncio.run(seconds(found.run(Job(argv=NOTHING, limits=Limits())))))
    yield Row(
        f"Starting and ending the sandbox ({found.isolation})", inside, baseline=("`sh -c :`", bare), at_most=0.05
    )


SCENARIOS = [sandbox]
