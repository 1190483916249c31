"""Which change is meant, and the two states of the repository that it lies between."""

import asyncio
from typing import Literal

from msgspec import Struct

from crosscheck.errors import invalid_argument, not_found
from crosscheck.system.git import Git

_FORMS = "Use uncommitted, staged, base:<ref>, commit:<sha> or ref:<a>..<b>."
_PHRASES = {"staged changes": "staged", "uncommitted changes": "uncommitted", "last commit": "commit:HEAD"}
_DEEPEN = "Run `git fetch --unshallow`; in GitHub Actions, check out with `fetch-depth: 0`."


class Scope(Struct, frozen=True):
    kind: Literal["uncommitted", "staged", "base", "commit", "ref"]
    ref: str = ""
    is_default: bool = False

    def __str__(self) -> str:
        return f"{self.kind}:{self.ref}" if self.ref else self.kind


class Span(Struct, frozen=True):
    scope: Scope
    base: str
    """A commit, or the empty tree."""
    head: str | None = None
    """A commit, or None for the working tree or the index."""
    unborn: bool = False

    @property
    def why_empty(self) -> str:
        if self.unborn:
            return "This repository has no commits yet, and no files in this scope. Add some, then review them."
        if self.scope.kind == "uncommitted":
            return (
                "There are no uncommitted changes, submodules apart. "
                "To review commits, use --commit HEAD or --base main."
            )
        return f"There are no changes in {self.scope}. To review work that is not staged or committed, give no scope."


def choose_scope(
    scope: str | None, uncommitted: bool, base: str | None, commit: str | None, target: str | None
) -> Scope:
    given = [
        *([] if scope is None else [scope]),
        *(["uncommitted"] if uncommitted else []),
        *([] if base is None else [f"base:{base}"]),
        *([] if commit is None else [f"commit:{commit}"]),
    ]
    if len(given) > 1:
        raise invalid_argument(f"More than one scope was given: {', '.join(given)}.", "Give only one.")
    if given:
        return _parse(given[0])
    if target is None:
        return Scope("uncommitted", is_default=True)
    phrase = " ".join(word for word in target.lower().split() if word not in ("the", "my"))
    if phrase not in _PHRASES:
        raise invalid_argument(f"The target {target!r} does not say which change to review.", f"Add a scope. {_FORMS}")
    return _parse(_PHRASES[phrase])


def _parse(text: str) -> Scope:
    kind, _, ref = (part.strip() for part in text.partition(":"))
    match kind.lower():
        case "uncommitted" | "staged" as plain if not ref:
            return Scope(plain)
        case "base" | "commit" as single if ref and ".." not in ref:
            return Scope(single, ref)
        case "ref" if ".." in ref:
            return Scope("ref", ref)
    raise invalid_argument(f"{text!r} is not a scope.", _FORMS)


async def locate(git: Git, scope: Scope) -> Span:
    match scope.kind:
        case "uncommitted" | "staged":
            head = await git.find_commit("HEAD")
            return Span(scope, head or await git.empty_tree(), unborn=head is None)
        case "commit":
            head = await _commit(git, scope.ref)
            return Span(scope, await _parent(git, head), head)
        case "base":
            return await _since_merge_base(git, scope, scope.ref, "HEAD")
        case "ref" if "..." in scope.ref:
            return await _since_merge_base(git, scope, *(end or "HEAD" for end in scope.ref.split("...", 1)))
        case "ref":
            first, last = await _commits(git, *(end or "HEAD" for end in scope.ref.split("..", 1)))
            return Span(scope, first, last)


async def _since_merge_base(git: Git, scope: Scope, *ends: str) -> Span:
    other, head = await _commits(git, *ends)
    found = await git.attempt("merge-base", other, head)
    if found.exit_code == 0:
        return Span(scope, found.stdout.decode().strip(), head)
    if await _is_shallow(git):
        raise not_found(
            f"This is a shallow clone, and it does not reach back to where {' and '.join(ends)} part.", _DEEPEN
        )
    raise not_found(
        f"{' and '.join(ends)} have no commit in common.", f"To compare them anyway, use ref:{'..'.join(ends)}."
    )


async def _parent(git: Git, commit: str) -> str:
    """The first parent. The object itself is read because, to git, the oldest commit of a shallow clone has none."""
    header = (await git.output("cat-file", "commit", commit)).partition(b"\n\n")[0]
    parent = next((line[7:].decode() for line in header.split(b"\n") if line.startswith(b"parent ")), None)
    if parent is None:
        return await git.empty_tree()
    if await git.find_commit(parent) is None:
        raise not_found(f"This is a shallow clone, and it lacks the parent of {commit[:12]}.", _DEEPEN)
    return parent


async def _commits(git: Git, *refs: str) -> list[str]:
    found = await asyncio.gather(*(git.find_commit(ref) for ref in refs))
    return [commit or await _commit(git, ref) for ref, commit in zip(refs, found, strict=True)]


async def _commit(git: Git, ref: str) -> str:
    if commit := await git.find_commit(ref):
        return commit
    if not await git.output("rev-list", "--all", "--max-count=1"):
        raise not_found("This repository has no commits yet.", "Review your files with the scope `uncommitted`.")
    if await _is_shallow(git):
        raise not_found(f"{ref!r} is not a commit in this shallow clone.", f"Check the name, and fetch it. {_DEEPEN}")
    if await git.find_commit(f"origin/{ref}"):
        raise not_found(f"There is no local branch {ref!r}.", f"Use origin/{ref}.")
    raise not_found(f"{ref!r} is not a commit, branch or tag here.", "Check it with `git branch -a`, or fetch it.")


async def _is_shallow(git: Git) -> bool:
    return await git.output("rev-parse", "--is-shallow-repository") == b"true\n"
