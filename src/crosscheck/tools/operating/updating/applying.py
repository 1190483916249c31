"""Decides what an update would take, and carries it out when that is safe."""

import asyncio
import shlex
import sys
from functools import partial

from msgspec.structs import replace

from crosscheck.errors import CrosscheckError, ErrorCode, as_crosscheck_error
from crosscheck.settings.environment import Environment
from crosscheck.system import process
from crosscheck.system.git import Git
from crosscheck.system.temporary import TemporaryFolder
from crosscheck.tools.operating.updating.comparison import Comparison, compare, is_installed_from
from crosscheck.tools.operating.updating.origin import Installer, Origin, installer_of, read_origin, without_credentials
from crosscheck.tools.operating.updating.result import Update
from crosscheck.version import VERSION

INSTALL_SECONDS = 600

_MAX_OUTPUT_BYTES = 10_000_000


async def update(env: Environment, *, apply: bool) -> Update:
    origin = read_origin()
    if origin is None:
        advice = "It was not installed from a git URL or a folder, so there is nowhere to ask. Install it from one."
        return Update("error", False, VERSION, None, advice)
    source = without_credentials(origin.url) if origin.vcs_info else str(origin.folder)
    result = partial(Update, current_version=VERSION, source=source)
    try:
        found = await compare(origin, env)
    except (CrosscheckError, OSError) as error:
        return result("error", False, latest_version=None, next_step=_told(error))
    if not found.behind:
        current = result(
            "up_to_date", False, latest_version=found.latest_version, next_step=found.note or "Nothing to do."
        )
        return replace(current, status="local_ahead") if found.ahead else current

    installer = installer_of(origin, env)
    obstacle = found.obstacle or (installer.obstacle if found.reinstall else None)
    if found.reinstall and sys.platform == "win32":
        obstacle = obstacle or "Windows cannot replace a program while it runs; stop crosscheck first"
    available = result(
        "update_available",
        True,
        latest_version=found.latest_version,
        next_step=f"Update it yourself, since {obstacle}."
        if obstacle
        else "Ask again with `apply` (--apply), or run the commands.",
        commands=_commands(origin, found, installer),
    )
    if obstacle or not apply:
        return replace(available, applied=False if apply else None)
    try:
        await _carry_out(origin, found, installer, env)
    except (CrosscheckError, OSError) as error:
        return replace(available, status="error", next_step=_told(error), applied=False)
    restart = "Restart every host that runs crosscheck. `crosscheck install HOST` brings its skills up to date."
    return result(
        "updated", False, latest_version=found.latest_version, next_step=restart, restart_required=True, applied=True
    )


def _told(error: Exception) -> str:
    return without_credentials(str(as_crosscheck_error(error)))


def _commands(origin: Origin, found: Comparison, installer: Installer) -> list[str]:
    steps = [["git", "-C", str(origin.folder), "pull", "--ff-only"]] if found.fast_forward else []
    steps += installer.steps if found.reinstall else []
    return [_as_typed([without_credentials(word) for word in argv]) for argv in steps]


def _as_typed(argv: list[str]) -> str:
    if sys.platform == "win32":
        return " ".join(f'"{word}"' if " " in word else word for word in argv)
    return shlex.join(argv)


async def _carry_out(origin: Origin, found: Comparison, installer: Installer, env: Environment) -> None:
    if found.fast_forward:
        await Git(origin.folder, env.variables).output(
            "merge", "--ff-only", "--no-overwrite-ignore", found.fast_forward
        )
    if not found.reinstall:
        return
    problem = await _install(installer, env)
    # An installer that sees the same version number may do nothing, and still succeed.
    replaced = read_origin() != origin if origin.vcs_info else is_installed_from(origin.folder)
    if problem or not replaced:
        moved = "The checkout was updated, but " if found.fast_forward else ""
        message = f"{moved}{installer.name} {problem or 'left the old files in place.'}"
        raise CrosscheckError(ErrorCode.INTERNAL, message, "Run the commands yourself to see more.")


async def _install(installer: Installer, env: Environment) -> str | None:
    """Says what went wrong. It runs in an empty folder, where no project can configure it or stand in for pip."""
    variables = env.variables | installer.variables
    with TemporaryFolder("update") as empty:
        for argv in installer.steps:
            try:
                async with asyncio.timeout(INSTALL_SECONDS):
                    done = await process.run(argv, cwd=empty, env=variables, max_bytes=_MAX_OUTPUT_BYTES)
            except TimeoutError:
                return f"did not finish in {INSTALL_SECONDS} s."
            if done.exit_code:
                return f"failed: {without_credentials(done.stderr).strip()[-600:]}"
    return None
