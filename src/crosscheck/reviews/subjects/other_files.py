"""Reads and searches files outside the change, as they are in the reviewed state. Never an ignored or secret one."""

import contextlib
from collections.abc import Iterable, Sequence

from crosscheck.engine.attributes import Attributes, attribute_files
from crosscheck.reviews.subjects import skipping
from crosscheck.reviews.subjects.scope import Span
from crosscheck.reviews.subjects.source_file import SourceFile
from crosscheck.reviews.subjects.withholding import mask_file
from crosscheck.system.files import is_inside
from crosscheck.system.git import LIST_UNIGNORED, MAX_FILE_BYTES, MAX_OUTPUT_BYTES, Git

_MAX_PATHSPECS = 100
_MAX_LISTING_BYTES = 1_000_000


class OtherFiles:
    def __init__(self, git: Git, span: Span, own_keys: Sequence[str]) -> None:
        self._git = git
        self._span = span
        self._own_keys = own_keys
        self._tried: set[str] = set()
        self.loaded: dict[str, SourceFile] = {}

    async def load(self, paths: Iterable[str]) -> None:
        wanted = sorted(filter(_may_read, set(paths) - self._tried))
        if not wanted:
            return
        contents = await self._read(wanted)
        attributes = await self._git.read_blobs(self._span.base, attribute_files(contents)) if contents else {}
        rules = Attributes(attributes)
        self._tried.update(wanted)
        for path, content in contents.items():
            if (
                len(content) <= MAX_FILE_BYTES
                and not skipping.is_binary(content)
                and not skipping.reason_by_attribute(path, rules)
            ):
                file = SourceFile.from_content(path, "unchanged", " ", content)
                self.loaded[path] = mask_file(file, self._own_keys)[0]

    async def all_paths(self) -> list[str]:
        if self._span.head:
            listed = await self._git.output("ls-tree", "-r", "-z", "--name-only", self._span.head)
        else:
            others = ["--others", "--exclude-standard"] if self._span.scope.kind == "uncommitted" else []
            listed = await self._git.output("ls-files", "-z", "--cached", *others)
        return list(dict.fromkeys(listed.decode(errors="replace").split("\0")[:-1]))

    async def paths_holding(self, text: str, whole_word: bool) -> list[str]:
        head = self._span.head
        where = [head] if head else ["--cached"] if self._span.scope.kind == "staged" else ["--untracked"]
        where = ["--word-regexp", *where] if whole_word else where
        options = ("--files-with-matches", "-z", "--fixed-strings", "--no-color", "--no-recurse-submodules")
        found = await self._git.attempt("grep", *options, "-e", text, *where, "--", max_bytes=_MAX_LISTING_BYTES)
        names = found.stdout.decode(errors="replace").split("\0")[:-1]
        return list(filter(_may_read, (name.removeprefix(f"{head}:") for name in names)))

    async def _read(self, paths: list[str]) -> dict[str, bytes]:
        if self._span.scope.kind != "uncommitted":
            return await self._git.read_blobs(self._span.head or ":0", paths)
        listed = await self._git.attempt(*LIST_UNIGNORED, *(paths if len(paths) <= _MAX_PATHSPECS else []))
        contents, room = {}, MAX_OUTPUT_BYTES
        for path in sorted(set(paths) & set(listed.stdout.decode(errors="replace").split("\0"))):
            file = self._git.root / path
            with contextlib.suppress(OSError, RuntimeError):  # the second is pathlib's word for a loop of links
                if room > 0 and file.resolve() == file and file.is_file() and is_inside(self._git.root, file):
                    with file.open("rb") as opened:
                        contents[path] = opened.read(MAX_FILE_BYTES + 1)
                    room -= len(contents[path])
        return contents


def _may_read(path: str) -> bool:
    plain = path.isprintable() and len(path) < 1000 and not {"", ".", ".."} & set(path.split("/"))
    return plain and skipping.reason_by_name(path) is None
