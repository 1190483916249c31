"""The numbered diff that models read: each change, with the function around it."""

from crosscheck.reviews.subjects.source_file import SourceFile

_WHOLE_FILE_ROWS = 120
_MIN_CONTEXT_ROWS = 10
_GAP = "       ..."


def heading(file: SourceFile, note: str = "") -> str:
    return f"### {file.path} ({file.status}{note})"


def numbered_change(file: SourceFile) -> list[str]:
    if len(file.lines) <= _WHOLE_FILE_ROWS or not file.changes:
        return _numbered(file, [range(len(file.lines))])
    return _numbered(file, _joined([_with_context(file, rows, _MIN_CONTEXT_ROWS) for rows in file.changes]))


def numbered_around(file: SourceFile, rows: range, reach: int) -> str:
    return "\n".join([heading(file), *_numbered(file, [_with_context(file, rows, reach)])])


def _with_context(file: SourceFile, rows: range, reach: int) -> range:
    block = file.enclosing_block(rows)
    start = min(block.start, rows.start - reach)
    return range(max(start, 0), min(max(block.stop, rows.stop + reach), len(file.lines)))


def _joined(spans: list[range]) -> list[range]:
    joined: list[range] = []
    for span in sorted(spans, key=lambda span: span.start):
        if joined and span.start <= joined[-1].stop + 2:
            joined[-1] = range(joined[-1].start, max(joined[-1].stop, span.stop))
        else:
            joined.append(span)
    return joined


def _numbered(file: SourceFile, spans: list[range]) -> list[str]:
    rows = []
    for span in spans:
        cut = slice(span.start, span.stop)
        rows += [_GAP] if span.start else []
        rows += [
            f"      -|{line}" if mark == "-" else f"{str(number).rjust(5)} {mark}|{line}"
            for number, mark, line in zip(file.numbers[cut], file.marks[cut], file.lines[cut], strict=True)
        ]
    return [*rows, _GAP] if spans and spans[-1].stop < len(file.lines) else rows
