"""Checks quotes against the code. This is the one opinion in a review that does not come from a model."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, islice

from msgspec.structs import replace

from crosscheck.reviews.excerpt import heading
from crosscheck.reviews.finding import Report, Verification
from crosscheck.reviews.source_file import SourceFile
from crosscheck.reviews.subject import Subject

_NEAR_ROWS = 3
_MAX_SHOWN_ROWS = 8
_MAX_SHOWN_CHARACTERS = 400
_MAX_ELIDED_ROWS = 60
_MAX_OCCURRENCES = 1000
_MIN_FRAGMENT = 6
_GUTTER = re.compile(r"^ *\d* ?[ +-]?\|", re.MULTILINE)
_LOOSE_GUTTER = re.compile(r"^(?: *\d+[:│ ] *)?[+-]?", re.MULTILINE)
_CODE_FENCE = re.compile(r"^\s*```\w*\s*$", re.MULTILINE)
_ELLIPSIS = re.compile(r"^\s*(?:(?://|#)\s*)?(?:\.\.\.|…)\s*$|\s(?:\.\.\.|…)(?:\s|$)", re.MULTILINE)


class Grounder:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._views: dict[str, list[_View]] = {}

    def ground(self, report: Report) -> Report:
        """Corrects the file name and the line where the quote is found, and says how the claim stands."""
        claim = report.claim
        file = self._subject.file(claim.file)
        if file is None:
            return report
        rows = self.locate(file, claim.quote, claim.line)
        if rows is None:
            # A file that was only renamed or made executable has no line to quote but its heading.
            about_file = not file.changes and file.status != "unchanged" and heading(file).strip("# ") in claim.quote
            verification = Verification.GROUNDED if about_file else Verification.UNVERIFIED
            return replace(report, claim=replace(claim, file=file.path), verification=verification)
        code = file.code(rows[:_MAX_SHOWN_ROWS])
        return replace(
            report,
            claim=replace(claim, file=file.path, line=file.numbers[rows.start]),
            verification=Verification.GROUNDED if _touches_change(file, rows) else Verification.OUT_OF_SCOPE,
            code=tuple(replace(line, text=_shortened(line.text)) for line in code),
        )

    def locate(self, file: SourceFile, quote: str, near: int | None, *, removed: bool = True) -> range | None:
        """The rows that hold the quote, ignoring white space. Of several places, the likeliest."""
        if file.path not in self._views:
            self._views[file.path] = [
                _View(file, leave_out) for leave_out in ("-", "+", "")[: 3 if file.changes else 1]
            ]
        views = self._views[file.path][: None if removed else 1]
        for fragments in _readings(quote):
            places = [rows for view in views for rows in view.find(fragments)]
            if places:
                return min(places, key=lambda rows: _unlikeliness(file, rows, near))
        return None


class _View:
    """One side of a file as a single string without white space, and the way back to its rows."""

    def __init__(self, file: SourceFile, leave_out: str) -> None:
        self._rows = [row for row, mark in enumerate(file.marks) if mark != leave_out]
        squeezed = ["".join(file.lines[row].split()) for row in self._rows]
        self._text = "".join(squeezed)
        self._ends = list(accumulate(map(len, squeezed)))

    def find(self, fragments: list[str]) -> Iterator[range]:
        first, *rest = fragments
        for start in islice(self._occurrences(first), _MAX_OCCURRENCES):
            end = start + len(first)
            # A few characters are found anywhere, so they count only as a whole line.
            if not rest and len(first) < _MIN_FRAGMENT and not self._is_whole_line(start, end):
                continue
            reach = self._ends[min(self._line(end - 1) + _MAX_ELIDED_ROWS, len(self._ends) - 1)]
            for fragment in rest:
                found = self._text.find(fragment, end, reach)
                if found < 0:
                    break
                end = found + len(fragment)
            else:
                yield range(self._rows[self._line(start)], self._rows[self._line(end - 1)] + 1)

    def _occurrences(self, fragment: str) -> Iterator[int]:
        start = self._text.find(fragment)
        while start >= 0:
            yield start
            start = self._text.find(fragment, start + 1)

    def _line(self, offset: int) -> int:
        return bisect_right(self._ends, offset)

    def _is_whole_line(self, start: int, end: int) -> bool:
        line = self._line(start)
        return (self._ends[line - 1] if line else 0, self._ends[line]) == (start, end)


def _readings(quote: str) -> Iterator[list[str]]:
    """The quote as written; then without what models copy along with code; then as fragments around `...`."""
    bare = _CODE_FENCE.sub("", quote).strip("\n").strip("`")
    texts = dict.fromkeys([quote, bare, _GUTTER.sub("", bare), _LOOSE_GUTTER.sub("", bare)])
    for pieces in [[text] for text in texts] + [_ELLIPSIS.split(text) for text in texts if _ELLIPSIS.search(text)]:
        fragments = [squeezed for piece in pieces if (squeezed := "".join(piece.split()))]
        if any(map(str.isalnum, "".join(fragments))) and (
            len(pieces) == 1 or max(map(len, fragments)) >= _MIN_FRAGMENT
        ):
            yield fragments


def _unlikeliness(file: SourceFile, rows: range, near: int | None) -> tuple[bool, bool, int, bool]:
    distance = 0 if near is None else max(file.numbers[rows.start] - near, near - file.numbers[rows[-1]], 0)
    return near is None or distance > 0, not _touches_change(file, rows), distance, file.marks[rows.start] == "-"


def _touches_change(file: SourceFile, rows: range) -> bool:
    """Close to a changed line, or in the same function as one."""
    if file.marks[max(rows.start - _NEAR_ROWS, 0) : rows.stop + _NEAR_ROWS].strip():
        return True
    block = file.enclosing_block(rows)
    return bool(file.marks[block.start : block.stop].strip())


def _shortened(text: str) -> str:
    return text if len(text) <= _MAX_SHOWN_CHARACTERS else f"{text[:_MAX_SHOWN_CHARACTERS]}…"
