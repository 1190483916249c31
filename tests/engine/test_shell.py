import asyncio
import errno
import os
import platform
import socket
import sys
import tempfile
from pathlib import Path

import pytest

from crosscheck.engine.run import Run
from crosscheck.engine.runtime import Runtime
from crosscheck.engine.shell import Limits, Workspace, require_shell
from crosscheck.errors import CrosscheckError, ErrorCode
from crosscheck.events import ignore
from harness.processes import survivors

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="runs bubblewrap")

UNSANDBOXED = "shell = { enabled = true, allow_unsandboxed = true }"


def new_run():
    return Run(Runtime(), "test", {}, ignore)


async def start(argv, stdin=b"", workspace=None, **limits):
    shell = await require_shell(new_run())
    return await shell.run(argv, Limits(**limits), stdin=stdin, workspace=workspace)


def sh(script, **options):
    return asyncio.run(start(["sh", "-c", script], **options))


def python(code, **options):
    return asyncio.run(start([sys.executable, "-c", code], **options))


@pytest.fixture
def enabled(bubblewrap, configure):
    configure("shell.enabled = true")


def test_a_command_gets_its_input_and_an_empty_folder_and_leaves_nothing(enabled):
    ran = sh("ls -A; cat >kept; cat kept; echo oops >&2; exit 3", stdin=b"given")
    assert (ran.stdout, ran.stderr, ran.exit_code, ran.isolation) == ("given", "oops\n", 3, "bubblewrap")
    assert list(Path(tempfile.gettempdir()).iterdir()) == []


@pytest.mark.parametrize("family", ["loopback", "unix", "abstract"])
def test_a_server_on_the_host_cannot_be_reached(enabled, configure, family):
    name = f"crosscheck-test-{os.getpid()}"
    with socket.socket(socket.AF_INET if family == "loopback" else socket.AF_UNIX) as server:
        server.bind({"loopback": ("127.0.0.1", 0), "unix": name, "abstract": f"\0{name}"}[family])
        server.listen()
        Path(os.environ["HOME"], "s").symlink_to(Path.cwd() / name)
        address = f"{os.environ['HOME']}/s" if family == "unix" else server.getsockname()
        code = f"import socket; print(socket.socket({int(server.family)}).connect_ex({address!r}) == 0)"
        assert python(code).stdout == "False\n"
        Path(os.environ["PATH"], "bwrap").unlink()
        configure(UNSANDBOXED)
        assert python(code).stdout == "True\n"


def test_keyrings_and_hypervisor_sockets_are_refused_and_its_own_loopback_works(enabled):
    keyctl = {"x86_64": 250, "aarch64": 219}[platform.machine()]
    code = f"""
import ctypes, socket
libc = ctypes.CDLL(None, use_errno=True)
print(libc.syscall({keyctl}, 0, -1, 1), libc.socket(40, 1, 0), ctypes.get_errno())
server = socket.create_server(("127.0.0.1", 0))
print(socket.socket().connect_ex(server.getsockname()))
"""
    assert python(code).stdout == f"-1 -1 {errno.EPERM}\n0\n"


def test_no_key_or_private_file_can_be_read(enabled, repo, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-hunter2")
    secrets = [Path.home() / "secret", tmp_path / "secret", repo.root / "secret"]
    for path in secrets:
        path.write_text("hunter2")
    ran = sh(f"env; cat /proc/[0-9]*/environ {' '.join(map(str, secrets))}")
    assert "hunter2" not in ran.stdout and ran.stderr.count("No such file") == len(secrets)


def test_nothing_outside_can_be_written(enabled, configure, tmp_path):
    (shown := tmp_path / "toolchain").mkdir()
    (shown / "file").write_text("original")
    configure(f"shell = {{ enabled = true, readable_paths = ['{shown}'] }}")
    ran = sh(f"echo changed >{shown}/file; echo new >{tmp_path}/new; cat {shown}/file; test -w /usr/bin || echo ' ro'")
    assert (ran.stdout, (shown / "file").read_text()) == ("original ro\n", "original")
    assert not (tmp_path / "new").exists()


def test_the_kernel_cannot_be_configured_even_by_root(enabled):
    assert sh("test -w /proc/sys/vm/swappiness || echo refused; cat /proc/keys").stdout == "refused\n"


def test_a_repository_inside_a_readable_folder_stays_hidden(enabled, configure, repo):
    configure(f"shell = {{ enabled = true, readable_paths = ['{repo.root.parent}'] }}")
    assert sh(f"cd {repo.root} && ls -A && echo empty").stdout == "empty\n"


@pytest.mark.parametrize(
    ("script", "limits", "exceeded"),
    [
        ("echo begun; trap '' TERM; setsid sleep 60 & sleep 60", {"timeout_s": 0.3}, "time"),
        ("yes", {"output_bytes": 1000}, "output"),
        ("yes >&2", {"output_bytes": 1000}, "output"),
        ("for n in $(seq 20); do sleep 60 & done; wait", {"processes": 10}, "processes"),
        ("for n in $(seq 8); do (head -c 8M /dev/zero; sleep 60) | tail & done; wait", {"memory_mb": 32}, "memory"),
    ],
)
def test_a_command_is_stopped_at_a_limit_with_all_that_it_started(enabled, script, limits, exceeded):
    ran = sh(f"export HOME={Path.home()}; {script}", **limits)
    assert (ran.exceeded, ran.exit_code, survivors(Path.home(), patience=10)) == (exceeded, None, [])
    assert len(ran.stdout) <= 1000 and exceeded in ran.problem


def test_one_process_cannot_take_more_memory_than_the_limit(enabled):
    assert "MemoryError" in python("bytearray(100 * 2**20)", memory_mb=64).stderr


@pytest.mark.parametrize("folder", [".", "/dev/shm"])
def test_scratch_space_runs_out(enabled, folder):
    ran = sh(f"for n in 1 2 3; do head -c 600K /dev/zero >{folder}/$n || exit; done", scratch_mb=1)
    assert ran.exit_code and "No space left" in ran.stderr


def test_a_daemon_ends_with_the_command_and_on_cancellation(enabled):
    daemon = f"HOME={Path.home()} setsid sleep 60 >/dev/null 2>&1 &"

    async def start_and_cancel():
        task = asyncio.create_task(start(["sh", "-c", f"{daemon} sleep 60"]))
        while not survivors(Path.home()):
            await asyncio.sleep(0.01)
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)

    assert sh(daemon).exit_code == 0
    asyncio.run(start_and_cancel())
    assert survivors(Path.home(), patience=10) == []


@pytest.mark.parametrize("argv", [["no-such-program"], ["/etc"], ["sh", "a\0b"]])
def test_a_command_that_cannot_start_has_no_exit_code(enabled, argv):
    ran = asyncio.run(start(argv))
    assert ran.exit_code is None and ran.start_error


@pytest.mark.parametrize("isolation", ["bubblewrap", "none"])
def test_a_workspace_is_a_private_copy(request, configure, tmp_path, isolation):
    if isolation == "bubblewrap":
        request.getfixturevalue("bubblewrap")
    configure(UNSANDBOXED)
    source, checkout = tmp_path / "source", tmp_path / "checkout"
    for path in (source / "a", source / "b", checkout / "deps/c", checkout / "ignored"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(path.name)
    workspace = Workspace(source=source, checkout=checkout, files={"b": b"B", "new/d": b"d"}, borrowed=["deps"])
    ran = sh("cat a b deps/c new/d ignored; rm a", workspace=workspace)
    assert (ran.stdout, ran.isolation, (source / "a").exists()) == ("aBcd", isolation, True)


@pytest.mark.parametrize(("bwrap", "said"), [(None, "no sandbox"), ("echo 'no namespaces' >&2; exit 1", "namespaces")])
def test_without_a_working_sandbox_commands_are_refused(configure, bwrap, said):
    if bwrap:
        (program := Path(os.environ["PATH"], "bwrap")).write_text(f"#!/bin/sh\n{bwrap}")
        program.chmod(0o755)
    configure("shell.enabled = true")
    with pytest.raises(CrosscheckError, match=said) as raised:
        sh("true")
    assert raised.value.code == ErrorCode.SHELL_DISABLED and "apt install bubblewrap" in raised.value.hint


def test_not_even_a_trusted_project_can_switch_commands_on(bubblewrap, repo, cli):
    repo.write({"crosscheck.toml": f"{UNSANDBOXED}\ntests = {{ enabled = true, commands = ['true'] }}"})
    assert cli("trust", "--yes").code == 0
    run = new_run()
    with pytest.raises(CrosscheckError, match="switched off"):
        asyncio.run(require_shell(run))
    assert (run.settings.tests.enabled, run.settings.tests.commands) == (False, ["true"])
    assert "shell.enabled, shell.allow_unsandboxed, tests.enabled" in run.warnings[0]
