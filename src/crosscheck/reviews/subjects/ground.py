"""Checks quotes against the code. This is the one opinion in a review that does not come from a model."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, islice

from msgspec.structs import replace

from crosscheck.reviews.finding import Report, Verification
from crosscheck.reviews.subjects.excerpt import heading
from crosscheck.reviews.subjects.source_file import SourceFile
from crosscheck.reviews.subjects.subject import Subject

_NEAR_ROWS = 3
_MAX_SHOWN_ROWS = 8
_CONTEXT_ROWS = 2
_MAX_ELIDED_ROWS = 60
_MAX_OCCURRENCES = 1000
_MIN_FRAGMENT = 6
_GUTTER = re.compile(r"^ *\d* ?[ +-]?\|", re.MULTILINE)
_LOOSE_GUTTER = re.compile(r"^(?: *\d+[:│ ] *)?[+-]?", re.MULTILINE)
_CODE_FENCE = re.compile(r"^\s*```\w*\s*$", re.MULTILINE)
_ELLIPSIS = re.compile(r"(?:^ *(?://|#) *)?(?:\.\.\.|…)", re.MULTILINE)


class Grounder:
    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self._views: dict[str, list[_View]] = {}

    def ground(self, report: Report) -> Report:
        """Corrects the file name and the line where the quote is found, and says how the claim stands."""
        files = self.subject.file_for(report.claim.file)
        if not files:
            return report
        file = next(
            (each for each in files if len(files) > 1 and self.locate(each, report.claim.quote, None)), files[0]
        )
        report = replace(report, claim=replace(report.claim, file=file.path))
        if not report.claim.quote and not report.checked:
            return self._place_by_line(report, file)
        if rows := self.locate(file, report.claim.quote, report.claim.line):
            verification = Verification.GROUNDED if self._is_in_scope(file, rows) else Verification.OUT_OF_SCOPE
            return replace(placed(report, file, rows), verification=verification)
        # A file that was only renamed or made executable has no line to quote but its heading.
        if not file.lines and heading(file).strip("# ") in report.claim.quote:
            report = replace(report, verification=Verification.GROUNDED)
        return replace(report, content=file.digest)

    def file_quoted(self, quote: str, *likely: str | None) -> str | None:
        """A file that holds the quote as it now stands: a check that the change removed refutes nothing."""
        files = [*filter(None, map(self.subject.file, likely)), *self.subject.files.values()]
        return next((file.path for file in files if self.locate(file, quote, None, removed=False)), None)

    def _place_by_line(self, report: Report, file: SourceFile) -> Report:
        """For a tool that gives no quotes. Its line can be shown and tested for scope, but proves nothing."""
        rows = file.rows_at(report.claim.line)
        report = placed(report, file, rows) if rows else replace(report, content=file.digest)
        if self._is_in_scope(file, rows or range(len(file.lines))):
            return report
        return replace(report, verification=Verification.OUT_OF_SCOPE, checked=True)

    def _is_in_scope(self, file: SourceFile, rows: range) -> bool:
        """Close to a changed line, or in the same function as one. With no change under review, anything is."""
        if not self.subject.is_change or file.marks[max(rows.start - _NEAR_ROWS, 0) : rows.stop + _NEAR_ROWS].strip():
            return True
        block = file.enclosing_block(rows)
        return bool(file.marks[block.start : block.stop].strip())

    def rows_holding(self, file: SourceFile, fragments: list[str], *, before: bool) -> Iterator[range]:
        """Where these stand in order, without white space: in the file as it is, or as it was before the change."""
        views = self._views_of(file)
        return views[min(before, len(views) - 1)].find(fragments)

    def _views_of(self, file: SourceFile) -> "list[_View]":
        """The file as it is, as it was, and with both sides together as in the diff."""
        if file.path not in self._views:
            self._views[file.path] = [_View(file, mark) for mark in (("-", "+", "") if file.changes else ("-",))]
        return self._views[file.path]

    def locate(self, file: SourceFile, quote: str, near: int | None, *, removed: bool = True) -> range | None:
        """The rows that hold the quote, ignoring white space. Of several places, the likeliest."""
        views = self._views_of(file)[: None if removed else 1]
        for fragments in _readings(quote):
            places = [rows for view in views for rows in view.find(fragments)]
            if places:
                return min(places, key=lambda rows: self._unlikeliness(file, rows, near))
        return None

    def _unlikeliness(self, file: SourceFile, rows: range, near: int | None) -> tuple[bool, bool, int, bool]:
        distance = 0 if near is None else max(file.numbers[rows.start] - near, near - file.numbers[rows[-1]], 0)
        return near is None or distance > 0, not self._is_in_scope(file, rows), distance, file.marks[rows.start] == "-"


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


def placed(report: Report, file: SourceFile, rows: range) -> Report:
    claim = replace(report.claim, file=file.path, line=file.numbers[rows.start])
    shown = rows[:_MAX_SHOWN_ROWS]
    around = (*range(shown.start - _CONTEXT_ROWS, shown.start), *range(shown.stop, shown.stop + _CONTEXT_ROWS))
    beside = [row for row in around if 0 <= row < len(file.lines) and file.marks[row] != "-"]
    context = file.code(beside)
    return replace(report, claim=claim, code=file.code(shown), context=context, within=file.header_of(rows))
