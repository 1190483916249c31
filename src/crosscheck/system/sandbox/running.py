"""Finds the system's sandbox, and runs a job in it."""

import asyncio
import os
import shutil
import sys
import time
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from crosscheck.errors import CrosscheckError, ErrorCode
from crosscheck.system import process
from crosscheck.system.sandbox import bubblewrap, seatbelt, watching
from crosscheck.system.sandbox.job import MEGABYTE, Isolation, Job, Limit, Limits, Ran, Workspace
from crosscheck.system.temporary import TemporaryFolder

_SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
_STARTED = b"+"
# The byte that it prints tells a command that failed from one that never ran, which no exit code can.
_LAUNCHER = """ulimit -c 0
ulimit -f {blocks}
{set_up}
case $1 in */*) [ -f "$1" ] && [ -x "$1" ];; *) (unset -f "$1"; command -v -- "$1") >/dev/null 2>&1;; esac ||
  {{ printf '%s is not a program that the sandbox can see' "$1" >&2; exit 127; }}
printf +
exec "$@"
"""
_ON_LINUX = (
    "Install bubblewrap 0.8 or later (`apt install bubblewrap`, `dnf install bubblewrap`) and allow it user "
    "namespaces; docs/sandbox.md says how for Ubuntu and for containers."
)
_ELSEWHERE = "Use Linux (WSL 2 will do) or macOS, and not from inside another sandbox."


class Sandbox(Struct, frozen=True):
    isolation: Isolation
    program: str = ""

    async def run(self, job: Job) -> Ran:
        """When it returns or is cancelled, the command has ended and what it wrote is gone."""
        holder = TemporaryFolder("sandbox")
        try:
            return await self._run(job, holder.path)
        except (OSError, ValueError) as error:  # the second for a NUL in an argument
            return Ran(isolation=self.isolation, start_error=str(error))
        finally:
            await asyncio.shield(asyncio.to_thread(holder.remove))

    async def _run(self, job: Job, scratch: Path) -> Ran:
        started, folder, exceeded = time.monotonic(), scratch / "work", list[Limit]()
        folder.mkdir()
        if job.workspace:
            await asyncio.to_thread(_fill, folder, job.workspace, whole=self.isolation != "bubblewrap")

        async def watch(pid: int) -> None:
            exceeded.append(await watching.first_exceeded(pid, job.limits, scratch))

        argv, mark = self._command(job, scratch, folder), b"" if sys.platform == "win32" else _STARTED
        env, max_bytes = self._environment(job, scratch, folder), job.limits.output_bytes + len(mark)
        finished = await process.run(argv, cwd=folder, env=env, stdin=job.stdin, max_bytes=max_bytes, watch=watch)
        limit = "output" if finished.overflowed else next(iter(exceeded), None)
        if not limit and not finished.stdout.startswith(mark):
            return Ran(isolation=self.isolation, start_error=finished.stderr.strip()[-500:] or "no reason was given")
        return Ran(
            isolation=self.isolation,
            exit_code=None if limit else finished.exit_code,
            stdout=finished.stdout.removeprefix(mark).decode(errors="replace"),
            stderr=finished.stderr,
            exceeded=limit,
            elapsed_ms=round((time.monotonic() - started) * 1000),
        )

    def _command(self, job: Job, scratch: Path, folder: Path) -> list[str]:
        if sys.platform == "win32":
            return list(job.argv)
        wrapper, set_up = [], ""
        if self.isolation == "bubblewrap":
            wrapper, set_up = bubblewrap.wrapper(self.program, job, folder), bubblewrap.set_up(job)
        elif self.isolation == "seatbelt":
            wrapper = seatbelt.wrapper(self.program, job, scratch)
        launcher = _LAUNCHER.format(blocks=job.limits.scratch_mb * MEGABYTE // 512, set_up=set_up)
        return [*wrapper, "/bin/sh", "-c", launcher, "sandbox", *job.argv]

    def _environment(self, job: Job, scratch: Path, folder: Path) -> dict[str, str]:
        env = dict(job.env)
        searched = [Path(each) for each in env.get("PATH", "").split(os.pathsep) if each]
        if self.isolation == "seatbelt":  # it shows that a program is there, and then refuses to read it
            visible = [*seatbelt.SYSTEM, *job.readable, *([job.workspace.checkout] if job.workspace else [])]
            searched = [each for each in searched if any(_overlap(each, path) for path in visible)]
        env["PATH"] = os.pathsep.join([*map(str, searched), _SYSTEM_PATH])
        if job.workspace and self.isolation != "bubblewrap":  # which alone can put the copy in the checkout's place
            env |= {name: _moved(env[name], job.workspace.checkout, folder) for name in env if name.endswith("PATH")}
        home = bubblewrap.TEMPORARY if self.isolation == "bubblewrap" else scratch
        return {"LANG": "C.UTF-8", **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), str(home)), **env}


UNSANDBOXED = Sandbox("none")


async def find_sandbox(env: Mapping[str, str]) -> Sandbox:
    """Tries it too: many systems have the program and forbid what it needs."""
    if sys.platform == "darwin":
        sandbox, remedy = Sandbox("seatbelt", seatbelt.PROGRAM), _ELSEWHERE
    elif program := process.find_program("bwrap", env):
        sandbox, remedy = Sandbox("bubblewrap", program), _ON_LINUX
    else:
        remedy = _ON_LINUX if sys.platform == "linux" else _ELSEWHERE
        raise CrosscheckError(ErrorCode.SHELL_DISABLED, "There is no sandbox to run commands in.", remedy)
    tried = await sandbox.run(Job(argv=["/bin/sh", "-c", ":"], limits=Limits()))
    if tried.exit_code != 0:
        reason = (tried.start_error or tried.problem or tried.stderr).rstrip(".")
        raise CrosscheckError(ErrorCode.SHELL_DISABLED, f"The sandbox cannot start here: {reason}.", remedy)
    return sandbox


def _fill(folder: Path, workspace: Workspace, *, whole: bool) -> None:
    if whole:
        shutil.copytree(workspace.source, folder, symlinks=True, dirs_exist_ok=True)
    for name, content in workspace.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    for name in workspace.borrowed if whole else ():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).symlink_to(workspace.checkout / name, target_is_directory=True)


def _overlap(one: Path, other: Path) -> bool:
    return one.is_relative_to(other) or other.parent == one


def _moved(paths: str, old: Path, new: Path) -> str:
    each = map(Path, paths.split(os.pathsep))
    return os.pathsep.join(str(new / path.relative_to(old) if path.is_relative_to(old) else path) for path in each)
