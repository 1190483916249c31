"""Splits a change into parts that fit a reviewer's window. Nothing is cut: what cannot fit is named."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from math import ceil

from msgspec import Struct

from crosscheck.backends.backend import estimate_tokens
from crosscheck.reviews.subjects.excerpt import heading, numbered_change
from crosscheck.reviews.subjects.source_file import SourceFile

_TEST_AFFIXES = re.compile(r"^test_|[._-](test|spec)s?$|(?<=[a-z])Tests?$")
_OVERLAP_ROWS = 10


class Piece(Struct, frozen=True):
    """A file's numbered diff, or a stretch of it."""

    path: str
    text: str
    tokens: int


class Part(Struct, frozen=True):
    paths: list[str]
    text: str


class Split(Struct, frozen=True):
    parts: list[Part]
    too_large: list[str]
    """Files with a single line that no part could hold."""


class Splitter:
    """Renders the change once, however many window sizes it is then split for."""

    def __init__(self, files: Iterable[SourceFile], *, bound_by: str | None = None) -> None:
        """With `bound_by`, the files belong together: an edit to any, or to that text, changes every digest."""
        self._files = {file.path: file for file in files}
        self.paths = _related(self._files)
        self._whole = {path: _piece(self._files[path], numbered_change(self._files[path])) for path in self.paths}
        self._digests = {path: _digest(piece.text) for path, piece in self._whole.items()}
        if bound_by is not None:
            self._digests = dict.fromkeys(self.paths, _digest(bound_by + "".join(self._digests.values())))

    def tokens(self, paths: Iterable[str]) -> int:
        return sum(self._whole[path].tokens for path in paths)

    def digest(self, path: str) -> str:
        """Of what a reviewer is shown of this file; empty for one that is not in the change."""
        return self._digests.get(path, "")

    def split(self, room: int, paths: Iterable[str]) -> Split:
        pieces, too_large = [], []
        for path in paths:
            whole = self._whole[path]
            cut = [whole] if whole.tokens <= room else list(_stretches(self._files[path], room))
            if all(piece.tokens <= room for piece in cut):
                pieces += cut
            else:
                too_large.append(path)
        return Split(list(_pack(pieces, room)), too_large)


def tested_stem(path: str) -> str | None:
    """For a test, the name without its ending of the file that it is named after."""
    stem = _stem(path)
    return _TEST_AFFIXES.sub("", stem) if _TEST_AFFIXES.search(stem) else None


def _stem(path: str) -> str:
    return path.rpartition("/")[2].rpartition(".")[0]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _related(paths: Iterable[str]) -> list[str]:
    """Folder by folder, with each test moved next to the file that it is named after."""
    tested = {path: tested_stem(path) for path in paths}
    by_stem = {_stem(path): path for path, stem in tested.items() if stem is None}

    def place(path: str) -> tuple[str, str, bool, str]:
        anchor = by_stem.get(tested[path] or "", path) if tested[path] else path
        return anchor.rpartition("/")[0], anchor, anchor != path, path

    return sorted(tested, key=place)


def _piece(file: SourceFile, rows: list[str], note: str = "") -> Piece:
    text = "\n".join([heading(file, note), *rows])
    return Piece(file.path, text, estimate_tokens(text) + 1)


def _stretches(file: SourceFile, room: int) -> Iterator[Piece]:
    note = "; one stretch of a long diff, whose rest is reviewed separately"
    space = room - _piece(file, [], note).tokens
    rows: list[str] = []
    used = 0
    for row in numbered_change(file):
        size = estimate_tokens(row + "\n")
        if rows and used + size > space:
            yield _piece(file, rows, note)
            rows = rows[-_OVERLAP_ROWS:]  # so that a bug on the seam is whole in one of the two
            used = sum(estimate_tokens(kept + "\n") for kept in rows)
            if used + size > space // 2:
                rows, used = [], 0
        rows.append(row)
        used += size
    yield _piece(file, rows, note)


def _pack(pieces: list[Piece], room: int) -> Iterator[Part]:
    """In order, and evenly, since the largest part decides how long the review takes."""
    total = sum(piece.tokens for piece in pieces)
    even = total / max(ceil(total / max(room, 1)), 1)
    held: list[Piece] = []
    used = 0
    for piece in pieces:
        if held and (used + piece.tokens > room or used >= even):
            yield _part(held)
            held, used = [], 0
        held.append(piece)
        used += piece.tokens
    if held:
        yield _part(held)


def _part(pieces: list[Piece]) -> Part:
    return Part(list(dict.fromkeys(piece.path for piece in pieces)), "\n\n".join(piece.text for piece in pieces))
