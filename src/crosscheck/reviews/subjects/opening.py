"""Opens what is to be reviewed: a change, plans, a snippet, or just the checkout."""

import asyncio
import os
import posixpath
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from crosscheck.engine import texts
from crosscheck.engine.fan_out import both
from crosscheck.engine.run import Run
from crosscheck.engine.secrets import is_secret_file
from crosscheck.engine.snapshot import State
from crosscheck.errors import CrosscheckError, invalid_argument
from crosscheck.reviews.history import dismissals
from crosscheck.reviews.subjects.change import Change, read_change
from crosscheck.reviews.subjects.patch import display_path
from crosscheck.reviews.subjects.scope import Scope, Span, locate
from crosscheck.reviews.subjects.source_file import SourceFile
from crosscheck.reviews.subjects.subject import Subject
from crosscheck.settings import layers
from crosscheck.system import http
from crosscheck.system.files import is_inside
from crosscheck.system.git import LINK_MODE, Git
from crosscheck.system.idle import when_idle


class Opened(Struct, frozen=True):
    subject: Subject
    target: str
    series: tuple[str, ...] | None = None
    """The same for two reviews of what is, edits apart, the same thing. None when there is no telling."""
    shared_dismissals: bytes | None = None
    rules: Mapping[str, bytes] = {}
    """The repository's files that say how to review it, as far as they were asked for and may be used."""


async def open_change(run: Run, scope: Scope, paths: Sequence[str], rule_files: Sequence[str]) -> Opened:
    git = Git(run.require_root(), run.env.variables)
    run.on_close(when_idle(http.warm_up))  # git takes a while over a large change
    span, _ = await both(locate(git, scope), git.disable_filters())
    from_base = git.read_blobs(span.base, [dismissals.FILE_NAME, *rule_files])
    change, (base, branch) = await both(
        read_change(git, span, paths), both(from_base, git.attempt("symbolic-ref", "-q", "HEAD"))
    )
    run.use_state(State(base=span.base, head=span.head, staged=scope.kind == "staged"))
    if span.head:
        _use_settings_of_base(run, change)
    if scope.is_default and run.env.is_on("CI") and not (change.files or change.missed):
        raise invalid_argument(
            "There are no uncommitted changes, and under CI that means the wrong thing was about to be reviewed.",
            "Name the change, for example with --base origin/main.",
        )
    shared = base.pop(dismissals.FILE_NAME, None)
    series = (str(scope), span.base, branch.stdout.decode(errors="replace"), *paths)
    rules = await _through_links(git, span.base, base) if span.head else await _in_checkout(git, rule_files)
    subject = await asyncio.to_thread(Subject, git, change, run.own_keys)  # masking much would hold up a server
    return Opened(subject, str(scope), series, shared, rules)


async def open_checkout(run: Run, documents: Sequence[SourceFile] = (), rule_files: Sequence[str] = ()) -> Opened:
    """The working tree with no change singled out, and any documents that are to be reviewed against it."""
    scope, names = Scope("uncommitted"), tuple(document.path for document in documents)
    if run.root is None:
        change = Change(Span(scope, ""), list(documents))
        return Opened(Subject(None, change, run.own_keys if documents else (), is_change=False), ", ".join(names))
    git = Git(run.root, run.env.variables)
    span, _ = await both(locate(git, scope), git.disable_filters())
    shared = (await git.read_blobs(span.base, [dismissals.FILE_NAME])).get(dismissals.FILE_NAME)
    subject = Subject(git, Change(span, list(documents)), run.own_keys, is_change=False)
    return Opened(subject, ", ".join(names), names, shared, await _in_checkout(git, rule_files))


def document(run: Run, path: Path, status: str) -> SourceFile:
    text = texts.read_text(path)
    if not text.strip():
        raise invalid_argument(f"{path} is empty.", "Name the file that holds the plan.")
    return SourceFile.from_content(
        repository_path(run, path) or display_path(os.fsencode(path.name)), status, " ", text.encode()
    )


def repository_path(run: Run, path: Path) -> str | None:
    absolute = path.parent.resolve() / path.name
    inside = run.root is not None and absolute.is_relative_to(run.root)
    return display_path(os.fsencode(absolute.relative_to(run.root).as_posix())) if run.root and inside else None


def _use_settings_of_base(run: Run, change: Change) -> None:
    """A change cannot rewrite the rules that it is reviewed by."""
    run.use_project_files(change.base_project_files)
    for name, content in change.base_project_files.items():
        try:
            layers.parse(name, content)
        except CrosscheckError as error:
            hint = (
                f"That is the copy in the base, {change.span.base[:12]}: correct it there, or review uncommitted work."
            )
            raise CrosscheckError(error.code, error.message, hint) from error


async def _through_links(git: Git, commit: str, files: dict[str, bytes]) -> dict[str, bytes]:
    """Git holds a link as the name that it leads to, and AGENTS.md is often one."""
    listed = await git.output("--literal-pathspecs", "ls-tree", "-z", commit, "--", *files) if files else b""
    links = [entry.partition("\t")[2] for entry in os.fsdecode(listed).split("\0") if entry.startswith(LINK_MODE)]
    targets = {name: posixpath.normpath(posixpath.join(name, "..", os.fsdecode(files[name]))) for name in links}
    readable = [each for each in targets.values() if not (each.startswith("..") or is_secret_file(each))]
    linked = await git.read_blobs(commit, readable)
    return files | {name: linked.get(target, b"") for name, target in targets.items()}


async def _in_checkout(git: Git, names: Sequence[str]) -> dict[str, bytes]:
    """A link counts only if it leads to a tracked file, as AGENTS.md often does."""
    found = {}
    for name in names:
        path = (git.root / name).resolve() if (git.root / name).is_file() else None
        if path is None or not is_inside(git.root, path):
            continue
        if path == git.root / name or (await git.attempt("--literal-pathspecs", "ls-files", "--", str(path))).stdout:
            found[name] = texts.read_bytes(path)
    return found
