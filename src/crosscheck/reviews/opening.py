"""Opens a repository for a review: the subject, and the rules that it is reviewed by."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from crosscheck.engine.arguments import invalid_argument
from crosscheck.engine.fan_out import both
from crosscheck.engine.run import Run
from crosscheck.engine.snapshot import State
from crosscheck.errors import CrosscheckError, ErrorCode
from crosscheck.reviews import dismissals
from crosscheck.reviews.change import Change, read_change
from crosscheck.reviews.scope import Scope, Span, locate
from crosscheck.reviews.subject import Subject
from crosscheck.system.git import Git


class Opened(Struct, frozen=True):
    subject: Subject
    shared_dismissals: bytes | None
    series: tuple[str, ...]
    """The same for two reviews of what is, edits apart, the same change."""


def require_root(run: Run) -> Path:
    if run.root is None:
        raise CrosscheckError(
            ErrorCode.NOT_FOUND,
            f"{run.options.get('repo') or run.runtime.cwd} is not in a git repository.",
            "Run this inside one, or give its path as `repo` (--repo).",
        )
    return run.root


async def open_change(run: Run, scope: Scope, paths: Sequence[str]) -> Opened:
    git = Git(require_root(run), run.env.variables)
    span, _ = await both(locate(git, scope), git.disable_filters())
    change, (shared, branch) = await both(
        read_change(git, span, paths), both(_shared_dismissals(git, span), git.attempt("symbolic-ref", "-q", "HEAD"))
    )
    run.state = State(base=span.base, head=span.head, staged=scope.kind == "staged")
    if span.head:
        run.project_files = change.base_project_files  # a change cannot rewrite the rules that it is reviewed by
    if scope.is_default and run.env.is_on("CI") and not (change.files or change.missed):
        raise invalid_argument(
            "There are no uncommitted changes, and under CI that means the wrong thing was about to be reviewed.",
            "Name the change, for example with --base origin/main.",
        )
    series = (str(scope), span.base, branch.stdout.decode(errors="replace"), *paths)
    return Opened(Subject(git, change, run.own_keys), shared, series)


async def open_checkout(run: Run) -> tuple[Subject, bytes | None]:
    """The working tree with no change singled out, or nothing at all outside a repository."""
    scope = Scope("uncommitted")
    if run.root is None:
        return Subject(None, Change(Span(scope, "")), ()), None
    git = Git(run.root, run.env.variables)
    span, _ = await both(locate(git, scope), git.disable_filters())
    return Subject(git, Change(span), run.own_keys), await _shared_dismissals(git, span)


async def _shared_dismissals(git: Git, span: Span) -> bytes | None:
    """From the base, so that a change cannot dismiss its own findings."""
    return (await git.read_blobs(span.base, [dismissals.FILE_NAME])).get(dismissals.FILE_NAME)
