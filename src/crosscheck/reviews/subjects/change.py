"""Reads a change out of git: every file in it ends up as text to review, deliberately skipped, or missed."""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from crosscheck.engine.attributes import Attributes, attribute_files
from crosscheck.engine.fan_out import together
from crosscheck.errors import invalid_argument, too_large
from crosscheck.reviews.result import Skipped
from crosscheck.reviews.subjects import skipping
from crosscheck.reviews.subjects.patch import FilePatch, display_path, parse_patch, source_file
from crosscheck.reviews.subjects.scope import Span
from crosscheck.reviews.subjects.source_file import SourceFile
from crosscheck.settings.layers import PROJECT_FILES
from crosscheck.system.git import MAX_FILE_BYTES, MAX_OUTPUT_BYTES, SUBMODULE_MODE, Git, read_as_git_does

MAX_FILES = 20_000
MAX_LINES = 3_000_000

_TOO_LARGE = f"larger than {MAX_FILE_BYTES // 1_000_000} MB"
_SEND_LESS = "Narrow it with --path or a smaller range, or add what does not belong to .gitignore."
_FROM_THE_ROOT = "Paths start at the repository's root."
_PATCH_OPTIONS = (
    *("-z", "--raw", "--patch", "--no-abbrev", "--find-renames", "--no-ext-diff", "--no-textconv", "--no-color"),
    *("--ignore-submodules=dirty", "--submodule=short", "--src-prefix=a/", "--dst-prefix=b/"),
    f"--unified={MAX_FILE_BYTES}",  # whole files, so that context and quotes need no second read that could differ
)


class Change(Struct, frozen=True):
    span: Span
    files: list[SourceFile] = []
    skipped: list[Skipped] = []
    missed: list[Skipped] = []
    secret_files: list[SourceFile] = []
    """Also listed as skipped. Kept only to be scanned, never to be sent."""
    machine_written: list[SourceFile] = []
    """The same."""
    base_project_files: dict[str, bytes] = {}


async def read_change(git: Git, span: Span, paths: Sequence[str]) -> Change:
    reader = _Reader(git, span, paths)
    await reader.check_paths()
    entries, untracked = await together([reader.entries(), reader.untracked()])
    count = len(entries) + len(untracked)
    if count > MAX_FILES:
        raise too_large(f"The change has {count:,} files; the limit is {MAX_FILES:,}.", _SEND_LESS)
    # After `git rm --cached`, a file is both deleted and untracked: what counts is that it is still there.
    present = {entry.name for entry in untracked}
    return await reader.sort_out([entry for entry in entries if entry.name not in present] + untracked)


class _Reader:
    def __init__(self, git: Git, span: Span, paths: Sequence[str]) -> None:
        self._git = git
        self._span = span
        self._paths = paths
        self._pathspecs = [spec for path in paths for spec in _pathspecs(path)]
        self._bytes_read_singly = 0
        self._lines = 0
        self._closed_folders: list[str] = []
        self._change = Change(span)
        git.configure({"core.bigFileThreshold": str(MAX_FILE_BYTES)})

    async def entries(self) -> list[FilePatch]:
        return parse_patch(await self._git.output(*self._diff(), "--", *self._pathspecs))

    async def untracked(self) -> list[FilePatch]:
        if self._span.scope.kind != "uncommitted":
            return []
        names, self._closed_folders = await self._git.untracked(*self._pathspecs)
        return [FilePatch("?", name, name, "", "", "", "") for name in names]

    async def check_paths(self) -> None:
        """A mistyped path must not pass for a part of the change with nothing in it."""
        for path in self._paths:
            if not path.startswith((":!", ":^", ":(exclude")) and not await self._matches_a_file(path):
                raise invalid_argument(f"No file in the repository matches {path}.", _FROM_THE_ROOT)

    async def _matches_a_file(self, path: str) -> bool:
        places = [[f"--with-tree={tree}"] for tree in (self._span.head, self._span.base) if tree]
        for place in (*places, ["--others", "--exclude-standard"]):
            found = await self._git.attempt("ls-files", *place, "--", *_pathspecs(path), max_bytes=1)
            if found.stdout:
                return True
            if found.exit_code:
                raise invalid_argument(self._git.failure(found).message, _FROM_THE_ROOT)
        return False

    async def sort_out(self, entries: list[FilePatch]) -> Change:
        # Git only warns of a folder that it cannot open, and takes the files in it for deleted.
        self._change.missed.extend(Skipped(folder, "cannot be read") for folder in self._closed_folders)
        closed = tuple(self._closed_folders)
        entries = [entry for entry in entries if not entry.path.startswith(closed)]
        names = attribute_files(path for entry in entries for path in (entry.old_path, entry.path))
        base = await self._git.read_blobs(self._span.base, [*PROJECT_FILES, *names])
        self._change.base_project_files.update({name: base.pop(name) for name in PROJECT_FILES if name in base})
        attributes = Attributes(base)
        own_output = skipping.run_folders(entry.path for entry in entries if entry.status == "?")
        for entry in sorted(entries, key=lambda entry: entry.name):
            reason = skipping.reason_to_skip(entry.path, entry.old_path, attributes)
            if entry.status == "?" and entry.path.startswith(own_output):
                reason = skipping.OWN_OUTPUT
            if reason == skipping.SECRET_FILE:
                self._change.secret_files.append(self._to_scan(entry))
            elif reason in (skipping.GENERATED, skipping.LOCK_FILE):
                self._change.machine_written.append(self._to_scan(entry))
            if reason:
                self._change.skipped.append(Skipped(entry.path, reason))
            else:
                await self._add(entry)
        return self._change

    async def _add(self, entry: FilePatch) -> None:
        change = self._change
        try:
            file = self._untracked_file(entry) if entry.status == "?" else await self._tracked_file(entry)
        except _LeftOutError as left_out:
            (change.skipped if left_out.on_purpose else change.missed).append(Skipped(entry.path, str(left_out)))
            return
        self._count(file)
        if skipping.was_generated(file):
            change.skipped.append(Skipped(entry.path, skipping.GENERATED))
            change.machine_written.append(file)
        else:
            change.files.append(file)

    def _to_scan(self, entry: FilePatch) -> SourceFile:
        try:
            return self._count(self._untracked_file(entry) if entry.status == "?" else source_file(entry))
        except _LeftOutError:
            return SourceFile(entry.path, "added", "", [])

    def _count(self, file: SourceFile) -> SourceFile:
        """A short line takes far more memory than its bytes."""
        self._lines += len(file.lines)
        if self._lines > MAX_LINES:
            raise too_large(f"The files of this change have more than {MAX_LINES:,} lines.", _SEND_LESS)
        return file

    def _weigh(self, content: bytes) -> bytes:
        """What is not in the one patch, whose size git's runner limits."""
        self._bytes_read_singly += len(content)
        if self._bytes_read_singly > MAX_OUTPUT_BYTES:
            raise too_large(f"The files of this change hold more than {MAX_OUTPUT_BYTES // 1_000_000} MB.", _SEND_LESS)
        return content

    async def _tracked_file(self, entry: FilePatch) -> SourceFile:
        if entry.status == "U":
            raise _LeftOutError("has an unresolved merge conflict", on_purpose=False)
        if entry.mode == SUBMODULE_MODE or (entry.status == "D" and entry.old_mode == SUBMODULE_MODE):
            raise _LeftOutError("submodule", on_purpose=True)
        if not entry.looks_binary:
            return source_file(entry)
        if skipping.has_binary_name(entry.path):
            raise _LeftOutError(skipping.BINARY, on_purpose=True)
        _require_text(entry, await self._head_of(entry))
        # Text after all: git was going by an attribute, by the size or by what the file was before.
        names = {b":(literal)" + name for name in (entry.old_name, entry.name)}
        forced = await self._git.attempt(*self._diff(), "--text", "--", *names, max_bytes=MAX_FILE_BYTES)
        if forced.overflowed:
            raise _LeftOutError(_TOO_LARGE, on_purpose=entry.status == "D")
        if forced.exit_code:
            raise self._git.failure(forced)
        again = [each for each in parse_patch(self._weigh(forced.stdout)) if each.name == entry.name]
        return source_file(again[0] if again else entry)

    async def _head_of(self, entry: FilePatch) -> bytes:
        blob = entry.old_blob if entry.status == "D" else entry.blob
        if self._span.scope.kind == "uncommitted" and entry.status != "D":
            return _read_working_file(self._git.root / os.fsdecode(entry.name), skipping.SNIFF_BYTES)
        return (await self._git.attempt("cat-file", "blob", blob, max_bytes=skipping.SNIFF_BYTES)).stdout

    def _untracked_file(self, entry: FilePatch) -> SourceFile:
        if entry.name.endswith(b"/"):
            raise _LeftOutError("another git repository", on_purpose=True)
        path = self._git.root / os.fsdecode(entry.name)
        _require_text(entry, _read_working_file(path, skipping.SNIFF_BYTES))
        content = _read_working_file(path, MAX_FILE_BYTES + 1)
        if len(content) > MAX_FILE_BYTES:
            raise _LeftOutError(_TOO_LARGE, on_purpose=False)
        status = "added, symbolic link" if path.is_symlink() else "added"
        return SourceFile.from_content(display_path(entry.name), status, "+", self._weigh(content))

    def _diff(self) -> list[str]:
        """Plumbing commands, which ignore the user's diff settings and never refresh the index."""
        span = self._span
        if span.head:
            return ["diff-tree", "-r", *_PATCH_OPTIONS, span.base, span.head]
        # Without the last option, `git add -N` would stage an empty file that no commit would hold.
        staged = ["--cached", "--ita-invisible-in-index"] if span.scope.kind == "staged" else []
        return ["diff-index", *_PATCH_OPTIONS, *staged, span.base]


def _pathspecs(path: str) -> list[str]:
    """Git's plain patterns let `*` cross folders, and its glob patterns let `**/` match none; people expect both."""
    return [path] if path.startswith(":") else [path, f":(glob){path}"]


class _LeftOutError(Exception):
    def __init__(self, reason: str, *, on_purpose: bool) -> None:
        super().__init__(reason)
        self.on_purpose = on_purpose


def _require_text(entry: FilePatch, head: bytes) -> None:
    """A program runs with a NUL in a comment, so that must not be a way to have it skipped."""
    if not skipping.is_binary(head):
        return
    if entry.status == "D" or not skipping.is_program(entry.path, head):
        raise _LeftOutError(skipping.BINARY, on_purpose=True)
    if not skipping.has_only_stray_nuls(head):
        raise _LeftOutError("a program in UTF-16 or with binary content", on_purpose=False)


def _read_working_file(path: Path, limit: int) -> bytes:
    try:
        mode, content = read_as_git_does(path, limit)
    except OSError as error:
        raise _LeftOutError(f"cannot be read ({error.strerror})", on_purpose=False) from error
    if not mode:
        raise _LeftOutError("not a regular file", on_purpose=True)
    return content
