import asyncio
import os
import sys
from pathlib import Path

import pytest

from crosscheck.system import process


def python(code, **options):
    return process.run([sys.executable, "-c", code], cwd=Path.cwd(), env=os.environ, **{"max_bytes": 10**7} | options)


def test_large_input_and_output_do_not_deadlock():
    code = "import sys; sys.stderr.write('e' * 10**6); sys.stdout.buffer.write(sys.stdin.buffer.read())"
    assert asyncio.run(python(code, stdin=b"x" * 10**6)).stdout == b"x" * 10**6


def test_endless_output_is_stopped_at_the_limit():
    finished = asyncio.run(python("while True: print('y' * 1000)", max_bytes=5000))
    assert (len(finished.stdout), finished.overflowed) == (5000, True)


@pytest.mark.skipif(sys.platform == "win32", reason="process groups")
def test_cancelling_ends_the_grandchildren_too():
    fcntl = pytest.importorskip("fcntl")
    holder = (
        "import fcntl, os, signal, time\n"
        "if os.fork() == 0:\n"
        "    signal.signal(signal.SIGTERM, signal.SIG_IGN)\n"
        "    lock = open('lock', 'w'); fcntl.flock(lock, fcntl.LOCK_EX); open('ready', 'w')\n"
        "time.sleep(600)"
    )

    async def start_and_cancel():
        task = asyncio.create_task(python(holder))
        while not Path("ready").exists():
            await asyncio.sleep(0.01)
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
        with Path("lock").open() as lock:  # the lock is free only once its holder is dead
            async with asyncio.timeout(30):
                while True:
                    try:
                        return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB) is None
                    except BlockingIOError:
                        await asyncio.sleep(0.01)

    assert asyncio.run(start_and_cancel())


def test_a_program_in_the_current_folder_is_never_found():
    Path("tool").touch(mode=0o755)
    assert process.find_program("tool", {"PATH": f".{os.pathsep}"}) is None
    assert process.find_program("tool", {"PATH": str(Path.cwd())}) == str(Path.cwd() / "tool")
