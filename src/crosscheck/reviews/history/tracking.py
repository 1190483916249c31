"""Follows the code that an earlier report quoted through the edits made since."""

import hashlib
from collections.abc import Iterable, Iterator

from crosscheck.reviews.finding import CodeLine, Report, fingerprint
from crosscheck.reviews.subjects.ground import Grounder, placed
from crosscheck.reviews.subjects.source_file import SourceFile

_NEAR_ROWS = 3
_MIN_MOVED_CODE = 12
_COMMENT_STARTS = ("#", "//", "/*", "*/")


def find_again(grounder: Grounder, report: Report, *, in_other_files: bool = True) -> Report | None:
    """The report where its lines now stand, unchanged: in its own file, or else added to another in the change."""
    subject, wanted = grounder.subject, _significant([line for line in report.code if line.mark != "-"] or report.code)
    if not wanted:
        return None
    own = subject.file(report.claim.file)
    places = [(own, rows) for rows in _same_lines(grounder, own, report, wanted)] if own else []
    if not places and in_other_files and len("".join(wanted)) >= _MIN_MOVED_CODE:
        places = [
            (file, rows)
            for file in subject.files_adding(wanted[0])
            for rows in _same_lines(grounder, file, report, wanted)
            if file.marks[rows.start] == "+" and file.header_of(rows) == report.within
        ]

    def unlikeliness(place: tuple[SourceFile, range]) -> tuple[bool, int]:
        file, rows = place
        return file.header_of(rows) != report.within, abs(file.numbers[rows.start] - (report.claim.line or 0))

    if not places:
        return None
    file, rows = min(places, key=unlikeliness)
    if file.header_of(rows) != report.within and report.within in map(str.strip, file.lines):
        return None  # its own function is still there without these lines, so this is only a twin
    return placed(report, file, rows)


def surroundings(grounder: Grounder, report: Report) -> str:
    """A digest of the function that holds a report's code, or of the lines next to it. Empty if it has no code."""
    file = grounder.subject.file(report.claim.file)
    rows = file.rows_at(report.claim.line) if file and report.code else None
    if file is None or rows is None:
        return ""
    block = file.enclosing_block(rows)
    if block == rows:
        block = range(max(rows.start - _NEAR_ROWS, 0), min(rows.stop + _NEAR_ROWS, len(file.lines)))
    standing = _significant(line for line in file.code(block) if line.mark != "-")
    return hashlib.sha256("\n".join(standing).encode()).hexdigest()[:16]


def _significant(code: Iterable[CodeLine]) -> tuple[str, ...]:
    """A comment that is added or reworded changes nothing, unless comments are all that there is."""
    lines = fingerprint(code)
    return tuple(line for line in lines if not line.startswith(_COMMENT_STARTS)) or lines


def _same_lines(grounder: Grounder, file: SourceFile, report: Report, wanted: tuple[str, ...]) -> Iterator[range]:
    """Lines that were in the code must still be in it; removed ones must still be missing from it."""
    was_removed = all(line.mark == "-" for line in report.code)
    for rows in grounder.rows_holding(file, [text.removesuffix("…") for text in wanted], before=was_removed):
        lines = [line for line in file.code(rows) if line.mark != ("+" if was_removed else "-")]
        if _significant(lines) == wanted and (not was_removed or "-" in file.marks[rows.start : rows.stop]):
            yield rows
