"""Checks quotes against the code. This is the one opinion in a review that does not come from a model."""

import hashlib
import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, islice

from msgspec.structs import replace

from crosscheck.reviews.finding import Finding, Report, Verification, fingerprint
from crosscheck.reviews.subjects.excerpt import heading
from crosscheck.reviews.subjects.source_file import SourceFile
from crosscheck.reviews.subjects.subject import Subject

_NEAR_ROWS = 3
_MAX_SHOWN_ROWS = 8
_CONTEXT_ROWS = 2
_MAX_ELIDED_ROWS = 60
_MAX_OCCURRENCES = 1000
_MIN_FRAGMENT = 6
_MIN_MOVED_CODE = 12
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
            return replace(_placed(report, file, rows), verification=verification)
        # A file that was only renamed or made executable has no line to quote but its heading.
        if not file.lines and heading(file).strip("# ") in report.claim.quote:
            return replace(report, verification=Verification.GROUNDED)
        return report

    def find_again(self, finding: Finding) -> Report | None:
        """Where an earlier finding's lines are now, unchanged: in its file, or else in one other of the change."""
        if not finding.code:
            return None
        own = self.subject.file(finding.file)
        places = [(own, rows) for rows in self._same_lines(own, finding)] if own else []
        if not places and len("".join(fingerprint(finding.code))) >= _MIN_MOVED_CODE:
            places = [
                (file, rows)
                for file in self.subject.files.values()
                for rows in self._same_lines(file, finding)
                if file.marks[rows.start] == "+" and file.header_of(rows) == finding.within
            ]
        if not places:
            return None
        file, rows = min(
            places,
            key=lambda at: (
                at[0].header_of(at[1]) != finding.within,
                abs(at[0].numbers[at[1].start] - (finding.line or 0)),
            ),
        )
        if file.header_of(rows) != finding.within and finding.within in map(str.strip, file.lines):
            return None  # its own function is still there without these lines, so this is only a twin
        return _placed(finding.as_report(), file, rows)

    def surroundings(self, report: Report) -> str:
        """A digest of the function that holds a report's code, or of the lines next to it."""
        file = self.subject.file(report.claim.file)
        rows = _rows_at(file, report.claim.line) if file and report.code else None
        if file is None or rows is None:
            return ""
        block = file.enclosing_block(rows)
        if block == rows:
            block = range(max(rows.start - _NEAR_ROWS, 0), min(rows.stop + _NEAR_ROWS, len(file.lines)))
        standing = fingerprint(line for line in file.code(block) if line.mark != "-")
        return hashlib.sha256("\n".join(standing).encode()).hexdigest()[:16]

    def file_quoted(self, quote: str, *likely: str | None) -> str | None:
        """A file that holds the quote as it now stands: a check that the change removed refutes nothing."""
        files = [*filter(None, map(self.subject.file, likely)), *self.subject.files.values()]
        return next((file.path for file in files if self.locate(file, quote, None, removed=False)), None)

    def _place_by_line(self, report: Report, file: SourceFile) -> Report:
        """For a tool that gives no quotes. Its line can be shown and tested for scope, but proves nothing."""
        rows = _rows_at(file, report.claim.line)
        if rows:
            report = _placed(report, file, rows)
        if self._is_in_scope(file, rows or range(len(file.lines))):
            return report
        return replace(report, verification=Verification.OUT_OF_SCOPE, checked=True)

    def _is_in_scope(self, file: SourceFile, rows: range) -> bool:
        """Close to a changed line, or in the same function as one. With no change under review, anything is."""
        if not self.subject.is_change or file.marks[max(rows.start - _NEAR_ROWS, 0) : rows.stop + _NEAR_ROWS].strip():
            return True
        block = file.enclosing_block(rows)
        return bool(file.marks[block.start : block.stop].strip())

    def _same_lines(self, file: SourceFile, finding: Finding) -> Iterator[range]:
        """Lines that were in the code must still be in it; removed ones must still be missing from it."""
        standing = [line for line in finding.code if line.mark != "-"]
        wanted = fingerprint(standing or finding.code)
        views = self._views_of(file)
        if wanted and (standing or len(views) > 1):
            for rows in views[0 if standing else 1].find([text.removesuffix("…") for text in wanted]):
                lines = [line for line in file.code(rows) if line.mark != ("-" if standing else "+")]
                if fingerprint(lines)[: len(wanted)] == wanted and (
                    standing or "-" in file.marks[rows.start : rows.stop]
                ):
                    yield rows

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


def _placed(report: Report, file: SourceFile, rows: range) -> Report:
    claim = replace(report.claim, file=file.path, line=file.numbers[rows.start])
    shown = rows[:_MAX_SHOWN_ROWS]
    around = (*range(shown.start - _CONTEXT_ROWS, shown.start), *range(shown.stop, shown.stop + _CONTEXT_ROWS))
    beside = [row for row in around if 0 <= row < len(file.lines) and file.marks[row] != "-"]
    context = file.code(beside)
    return replace(report, claim=claim, code=file.code(shown), context=context, within=file.header_of(rows))


def _rows_at(file: SourceFile, line: int | None) -> range | None:
    row = bisect_right(file.numbers, line or 0) - 1
    return range(row, row + 1) if row >= 0 and file.numbers[row] == line else None
