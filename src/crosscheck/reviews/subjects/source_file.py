"""A file under review, whole, with its removed lines in place."""

import hashlib
import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate

from crosscheck.engine.wording import shortened
from crosscheck.reviews.finding import CodeLine

_DEFINITION = re.compile(
    r"\s*(?:(?:export|default|pub(?:\([\w ]+\))?|public|private|protected|internal|static|final|override|async)\s+)*"
    r"(?:(?:def|class|fn|func|fun|function|impl|sub)\b"
    r"|(?!(?:if|else|elif|for|foreach|while|switch|match|catch|try|do|return|with|using|when)\b)"
    r"[\w$][^;(]{0,200}\([^;]{0,300}\{\s*$)"
)
_TAKES_A_NUMBER = bytes.maketrans(b"+ -", b"\1\1\0")
_BLOCK_REACH = 60
_MAX_SHOWN_CHARACTERS = 400


class SourceFile:
    """Row by row: `marks` has `+`, `-` or a space for each of `lines`."""

    def __init__(self, path: str, status: str, marks: str, lines: list[str]) -> None:
        self.path = path
        self.status = status
        """How it changed, in words."""
        self.marks = marks
        self.lines = lines

    @classmethod
    def from_content(cls, path: str, status: str, mark: str, content: bytes) -> "SourceFile":
        lines = content.decode("utf-8-sig", "replace").replace("\r\n", "\n").split("\n")
        if not lines[-1]:
            lines.pop()
        return cls(path, status, mark * len(lines), lines)

    @cached_property
    def numbers(self) -> Sequence[int]:
        """Each row's line in the new file; for a removed row, the line that now stands there."""
        if not self.marks.strip("-"):
            return range(1, len(self.marks) + 1)  # nothing is left, so the old numbers say more
        standing = self.marks.rstrip("-")
        numbers = list(accumulate(standing[:-1].encode().translate(_TAKES_A_NUMBER), initial=1))
        return numbers + numbers[-1:] * (len(self.marks) - len(standing))

    @cached_property
    def changes(self) -> list[range]:
        """The runs of changed rows."""
        return [range(*run.span()) for run in re.finditer(r"[+-]+", self.marks)]

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256("\n".join([self.marks, *self.lines]).encode()).hexdigest()[:16]

    def rows_at(self, line: int | None) -> range | None:
        row = bisect_right(self.numbers, line or 0) - 1
        return range(row, row + 1) if row >= 0 and self.numbers[row] == line else None

    def code(self, rows: Iterable[int]) -> tuple[CodeLine, ...]:
        """To be shown, so a very long line is shortened."""
        return tuple(
            CodeLine(self.numbers[row], self.marks[row], shortened(self.lines[row], _MAX_SHOWN_CHARACTERS))
            for row in rows
        )

    def enclosing_block(self, rows: range) -> range:
        """The function around these rows, judged by indentation, or just the rows when none is near."""
        start, depth = self._header_above(rows.start)
        if start is None:
            return rows
        limit = min(rows.stop + _BLOCK_REACH, len(self.lines))
        for row in range(rows.stop, limit):
            text = self.lines[row].lstrip()
            if text and len(self.lines[row]) - len(text) <= depth and text[0] not in "){":
                return range(start, row + 1 if text.startswith(("}", "end")) else row)
        return range(start, limit)

    def is_definition(self, row: int) -> bool:
        return bool(_DEFINITION.match(self.lines[row][:600]))

    def definitions(self) -> list[int]:
        return [row for row in range(len(self.lines)) if self.is_definition(row)]

    def header_of(self, rows: range) -> str:
        """The first line of the function around these rows, if there is one."""
        start, _ = self._header_above(rows.start)
        return "" if start is None else self.lines[start].strip()[:200]

    def _header_above(self, first: int) -> tuple[int | None, int]:
        deepest = None
        for row in range(first, max(first - _BLOCK_REACH, -1), -1):
            line = self.lines[row]
            text = line.lstrip()
            if not text or text[0] in "){":
                continue
            depth = len(line) - len(text)
            if deepest is None or depth < deepest:
                if self.is_definition(row):
                    return row, depth
                if depth == 0:
                    break
                deepest = depth
        return None, 0
