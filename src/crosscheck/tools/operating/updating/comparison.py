"""Asks the git URL or the checkout what it has now."""

import asyncio
import re
from pathlib import Path, PurePosixPath

from msgspec import Struct

from crosscheck import version
from crosscheck.errors import CrosscheckError, ErrorCode, not_found
from crosscheck.settings.environment import Environment
from crosscheck.system.git import Git
from crosscheck.system.temporary import TemporaryFolder
from crosscheck.tools.operating.updating.origin import Origin

FETCH_SECONDS = 40

_PACKAGE = "src/crosscheck"
_VERSION_FILE = f"{_PACKAGE}/version.py"


class Comparison(Struct, frozen=True, kw_only=True):
    latest_version: str
    behind: bool
    ahead: bool = False
    fast_forward: str | None = None
    """The commit that a checkout must first move to."""
    reinstall: bool = True
    obstacle: str | None = None
    """Why only the user should apply it."""
    note: str | None = None


async def compare(origin: Origin, env: Environment) -> Comparison:
    return await (_with_url(origin, env) if origin.vcs_info else _with_checkout(origin, env))


def is_installed_from(folder: Path) -> bool:
    """An installer records no commit for a folder, so the files have to say."""
    installed, source = Path(version.__file__).parent, folder / _PACKAGE
    files = [path for path in source.rglob("*") if path.suffix in (".py", ".md", ".toml", ".html", ".css", ".js")]
    copies = ((path, installed / path.relative_to(source)) for path in files)
    return all(copy.is_file() and copy.read_bytes() == path.read_bytes() for path, copy in copies)


async def _with_url(origin: Origin, env: Environment) -> Comparison:
    assert origin.vcs_info
    with TemporaryFolder("update") as scratch:
        git = Git(scratch, env.variables)
        await git.output("init", "--quiet", "--bare")
        git.env["GIT_DIR"] = str(scratch)
        await _fetch(git, "--depth=1", "--", origin.url, origin.revision or "HEAD")
        tip = await git.find_commit("FETCH_HEAD")
        latest = _version_in(await git.output("show", f"{tip}:{PurePosixPath(origin.subdirectory, _VERSION_FILE)}"))
    older = _is_older(latest)
    return Comparison(
        latest_version=latest,
        behind=tip != origin.vcs_info.commit_id and not older,
        ahead=older,
        obstacle="it was installed at a fixed commit" if origin.is_pinned else None,
        note=f"It follows {origin.revision} only." if origin.revision else None,
    )


async def _with_checkout(origin: Origin, env: Environment) -> Comparison:
    folder = origin.folder
    if not (folder / _VERSION_FILE).is_file():
        raise not_found(f"{folder} no longer holds crosscheck.", "Install it again.")
    git, is_checkout = Git(folder, env.variables), (folder / ".git").exists()
    branch = (await git.attempt("symbolic-ref", "--quiet", "HEAD")).stdout.decode().strip() if is_checkout else ""
    has_upstream = bool(branch and (await git.output("for-each-ref", "--format=%(upstream)", branch)).strip())
    edited = is_checkout and bool(await git.output("status", "--porcelain", "--untracked-files=no"))
    obstacle = "the checkout has uncommitted changes" if edited else None
    ahead = behind = 0
    if has_upstream:
        await _fetch(git)
        ahead, behind = map(int, (await git.output("rev-list", "--left-right", "--count", "HEAD...@{u}")).split())
    if behind:
        return Comparison(
            latest_version=_version_in(await git.output("show", f"@{{u}}:{_VERSION_FILE}")),
            behind=True,
            fast_forward=await git.find_commit("@{u}"),
            reinstall=not origin.editable or bool(await git.output("diff-tree", "HEAD", "@{u}", "pyproject.toml")),
            obstacle="the checkout has commits of its own" if ahead else obstacle,
        )
    latest = _version_in((folder / _VERSION_FILE).read_bytes())
    older = _is_older(latest)
    return Comparison(
        latest_version=latest,
        behind=not (origin.editable or older or is_installed_from(folder)),
        ahead=older or bool(ahead),
        obstacle=obstacle,
        note=None if has_upstream else "The folder has no upstream branch, so only its own files were compared.",
    )


async def _fetch(git: Git, *arguments: str) -> None:
    try:
        async with asyncio.timeout(FETCH_SECONDS):
            done = await git.attempt("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", *arguments)
        problem = git.failure(done).message if done.exit_code else None
    except TimeoutError:
        problem = f"git got no answer in {FETCH_SECONDS} s."
    if problem:
        raise CrosscheckError(ErrorCode.GIT_FAILED, problem, "Check the network and your access to the repository.")


def _version_in(content: bytes) -> str:
    found = re.search(rb'(?m)^VERSION = "([\w.+-]{1,40})"', content)
    if found is None:
        raise not_found(f"Its {_VERSION_FILE} names no version.", "Install it again.")
    return found[1].decode()


def _is_older(other: str) -> bool:
    theirs, ours = ([int(number) for number in re.findall(r"\d+", each)[:3]] for each in (other, version.VERSION))
    return theirs < ours
