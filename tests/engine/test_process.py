import asyncio
import os
import signal
import sys
import time
from pathlib import Path

import pytest

from crosscheck.system import process
from harness.processes import survivors

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def python(code, **options):
    return process.run([sys.executable, "-c", code], cwd=Path.cwd(), env=os.environ, **{"max_bytes": 10**7} | options)


def test_large_input_and_output_do_not_deadlock():
    code = "import sys; sys.stderr.write('e' * 10**6); sys.stdout.buffer.write(sys.stdin.buffer.read())"
    assert asyncio.run(python(code, stdin=b"x" * 10**6)).stdout == b"x" * 10**6


def test_endless_output_is_stopped_at_the_limit():
    finished = asyncio.run(python("while True: print('y' * 1000)", max_bytes=5000))
    assert (len(finished.stdout), finished.overflowed) == (5000, True)


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_endless_output_to_a_file_is_stopped_at_the_limit(stream):
    argv = [sys.executable, "-c", f"import sys\nwhile True: print('y' * 100, file=sys.{stream}, flush=True)"]
    running = process.run_to_files(argv, cwd=Path.cwd(), env=os.environ, max_bytes=5000, folder=Path.cwd())
    assert (asyncio.run(running).overflowed, Path(stream).stat().st_size) == (True, 5000)


def test_a_program_need_not_read_its_input():
    assert asyncio.run(python("raise SystemExit(3)", stdin=b"x" * 10**6)).exit_code == 3


def with_a_child(first, then):
    """A program whose child runs `first` and ignores SIGTERM. Once the child is ready, the program runs `then`."""
    return (
        "import os, signal, sys, time\n"
        "if os.fork() == 0:\n"
        f"    {first}; signal.signal(signal.SIGTERM, signal.SIG_IGN)\n"
        "    print(os.getpid(), flush=True); open('ready', 'w'); time.sleep(600)\n"
        "while not os.path.exists('ready'): time.sleep(0.01)\n"
        f"{then}"
    )


@on_linux
@pytest.mark.parametrize("still_starting", [False, True])
@pytest.mark.parametrize("first", ["pass", "os.setsid()"])
def test_cancelling_asks_first_and_ends_the_grandchildren_too(first, still_starting):
    polite = "signal.signal(signal.SIGTERM, lambda *_: sys.exit(open('asked', 'w'))); open('set', 'w'); time.sleep(600)"

    async def start_and_cancel():
        task = asyncio.create_task(python(with_a_child(first, polite)))
        while not survivors(os.environ["HOME"]):
            await asyncio.sleep(0)
        while not Path("set").exists():  # with the loop held up, asyncio has yet to connect the program's pipes
            time.sleep(0.01) if still_starting else await asyncio.sleep(0.01)
        assert len(survivors(os.environ["HOME"])) == 2
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)

    asyncio.run(start_and_cancel())
    assert Path("asked").exists() and survivors(os.environ["HOME"], patience=10) == []


@on_linux
def test_what_a_program_leaves_running_is_ended():
    assert asyncio.run(python(with_a_child("pass", "pass"))).exit_code == 0
    assert survivors(os.environ["HOME"], patience=10) == []


@on_linux
def test_a_daemon_that_holds_the_pipe_is_not_waited_for():
    finished = asyncio.run(python(with_a_child("os.setsid()", "pass")))
    os.kill(int(finished.stdout), signal.SIGKILL)
    assert finished.exit_code == 0


@pytest.mark.parametrize(
    ("last_line", "command"),
    [
        (r'"%_prog%"  "%dp0%\node_modules\tool\cli.js" %*', ["node", "node_modules/tool/cli.js"]),
        (r'"%dp0%\node_modules\tool\tool.exe"   %*', ["node_modules/tool/tool.exe"]),
        ("powershell -File tool.ps1 %*", None),
    ],
)
def test_a_windows_wrapper_is_read_and_never_run(last_line, command):
    here = Path.cwd()
    (here / "node").touch(mode=0o755)
    (here / "tool.CMD").write_text(f'@ECHO off\nIF EXIST "%dp0%\\node.exe" (SET "_prog=node")\n{last_line}\n')
    expected = command and [str(here / part) for part in command]
    assert process.without_shell(str(here / "tool.CMD"), {"PATH": str(here)}) == expected


def test_a_program_in_the_current_folder_is_never_found():
    Path("tool").touch(mode=0o755)
    assert process.find_program("tool", {"PATH": f".{os.pathsep}"}) is None
    assert process.find_program("tool", {"PATH": str(Path.cwd())}) == str(Path.cwd() / "tool")
