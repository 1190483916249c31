"""The door through which a tool runs a command."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from crosscheck.engine.run import Run
from crosscheck.errors import CrosscheckError, ErrorCode
from crosscheck.system import process
from crosscheck.system.sandbox.installations import needed_by, personal_in
from crosscheck.system.sandbox.job import Isolation, Job, Limits, Ran, Workspace
from crosscheck.system.sandbox.running import UNSANDBOXED, Sandbox, find_sandbox

__all__ = ["Isolation", "Limits", "Ran", "Shell", "Tools", "Workspace", "open_shell", "require_shell"]


class Tools(Struct, frozen=True):
    """What a project has installed."""

    folders: Sequence[Path] = ()
    """They come first on PATH."""
    programs: Sequence[str] = ()
    """Their installations can be read, like that of the command's own program."""
    env: Mapping[str, str] = {}


class Shell(Struct, frozen=True):
    _run: Run
    _sandbox: Sandbox

    @property
    def isolation(self) -> Isolation:
        return self._sandbox.isolation

    async def run(
        self,
        argv: Sequence[str],
        limits: Limits,
        *,
        stdin: bytes = b"",
        workspace: Workspace | None = None,
        tools: Tools | None = None,
    ) -> Ran:
        """In an empty folder, or in a private copy of the workspace. A command's failure comes back in the result."""
        run, tools = self._run, tools or Tools()
        searched = [*map(str, tools.folders), process.search_path(run.env.variables)]
        env = {**tools.env, "PATH": os.pathsep.join(searched)}
        if root := run.env.get("SYSTEMROOT"):  # Windows starts little without it
            env["SYSTEMROOT"] = root
        found = [process.find_program(name, env) for name in (argv[0], *tools.programs) if "\0" not in name]
        readable = [Path(path).expanduser().resolve() for path in run.settings.shell.readable_paths]
        readable += dict.fromkeys(path for program in found if program for path in needed_by(Path(program)))
        borrowed = workspace.borrowed_paths if workspace else []
        private = [path.resolve() for path in (Path.home(), run.env.config_folder, run.root) if path and path.name]
        job = Job(
            argv=argv,
            limits=limits,
            stdin=stdin,
            workspace=workspace,
            env=env,
            readable=readable,
            private=[*private, *(path for folder in (*readable, *borrowed) for path in personal_in(folder))],
        )
        return await self._sandbox.run(job)


async def require_shell(run: Run) -> Shell:
    """Raises SHELL_DISABLED unless the user's config allows commands and there is somewhere to run them."""
    if not run.settings.shell.enabled:
        raise CrosscheckError(
            ErrorCode.SHELL_DISABLED,
            "Running commands is switched off.",
            "Only the user can switch it on: `crosscheck config set shell.enabled true`.",
        )
    return await open_shell(run)


async def open_shell(run: Run) -> Shell:
    """For a caller that has the user's consent in another way."""
    try:
        return Shell(run, await find_sandbox(run.env.variables))
    except CrosscheckError as error:
        if not run.settings.shell.allow_unsandboxed:
            hint = f"{error.hint} Or, to run them with no isolation, set shell.allow_unsandboxed in your own config."
            raise CrosscheckError(error.code, error.message, hint) from error
        run.warn(f"{error.message} Commands ran with no isolation, as shell.allow_unsandboxed permits.")
        return Shell(run, UNSANDBOXED)
