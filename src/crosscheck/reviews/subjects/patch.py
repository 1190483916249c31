"""Parses `git diff-* -z --raw --patch` that was asked for whole files as context."""

import re

from msgspec.structs import astuple, replace

from crosscheck.errors import CrosscheckError, ErrorCode
from crosscheck.reviews.subjects.source_file import SourceFile
from crosscheck.system.git import LINK_MODE, Difference, parse_differences

_ESCAPES = dict(zip(b'\a\b\t\n\v\f\r"\\', b'abtnvfr"\\', strict=True))
_NO_NEWLINE = b"\n\\ No newline at end of file"
_STATUSES = {"A": "added", "D": "deleted", "T": "changed type"}


class FilePatch(Difference, frozen=True):
    """One changed path, with its part of the patch."""

    sections: tuple[bytes, ...] = ()

    @property
    def path(self) -> str:
        return display_path(self.name)

    @property
    def old_path(self) -> str:
        return display_path(self.old_name)

    @property
    def looks_binary(self) -> bool:
        """To git, which also says so of a large file and of one that an attribute calls binary."""
        return any(b"\nBinary files " in section.partition(b"\n@@ ")[0] for section in self.sections)


def display_path(name: bytes) -> str:
    """On one line and encodable, whatever bytes the name holds."""
    path = name.decode(errors="backslashreplace")
    return path if path.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in path)


def parse_patch(output: bytes) -> list[FilePatch]:
    """Names come from the NUL-separated listing, and every section of the patch must belong to one of them."""
    listed, position = parse_differences(output)
    text = b"\n" + output[position:].removeprefix(b"\0")
    if any(difference.status == "U" for difference in listed):
        text = re.sub(rb"\n\* Unmerged path .*", b"", text)
    sections = text.removesuffix(b"\n").split(b"\ndiff --git ")[1:]
    sections.reverse()
    entries = []
    for entry in (FilePatch(*astuple(difference)) for difference in listed):
        header = _quoted(b"a/" + entry.old_name) + b" " + _quoted(b"b/" + entry.name) + b"\n"
        own = []
        while sections and sections[-1].startswith(header):  # a file that became a link has two
            own.append(sections.pop())
        if own or entry.status == "U":
            entries.append(replace(entry, sections=tuple(own)))
        elif entry.blob.strip("0"):  # with no blob it is a working file whose timestamp alone has changed
            raise _unreadable(entry.path)
    if sections:
        raise _unreadable(display_path(sections[-1].partition(b"\n")[0]))
    return entries


def source_file(entry: FilePatch) -> SourceFile:
    hunks = [section.partition(b"\n@@ ")[2].partition(b"\n")[2] for section in entry.sections]
    text = b"\n".join(filter(None, hunks)).replace(_NO_NEWLINE, b"").decode(errors="replace")
    rows = text.split("\n") if text else []
    lines = [row[1:] for row in rows]
    if "\r" in text or "\ufeff" in text:
        lines = [line.removesuffix("\r").removeprefix("\ufeff") for line in lines]
    return SourceFile(entry.path, _describe(entry, rows), "".join([row[0] for row in rows]), lines)


def _describe(entry: FilePatch, rows: list[str]) -> str:
    words = [f"renamed from {entry.old_path}" if entry.status == "R" else _STATUSES.get(entry.status, "modified")]
    if LINK_MODE in (entry.mode, entry.old_mode):
        words.append("symbolic link")
    elif entry.status in "MR" and entry.mode != entry.old_mode:
        words.append(f"mode {entry.old_mode[-3:]} to {entry.mode[-3:]}")
    was, now = (next((row.endswith("\r") for row in rows if row[0] != other), None) for other in "+-")
    if None not in (was, now) and was != now:
        words.append(f"line endings now {'CRLF' if now else 'LF'}")
    return ", ".join(words)


def _quoted(name: bytes) -> bytes:
    """As git writes a name in a header when `core.quotePath` is off."""

    def escape(match: re.Match[bytes]) -> bytes:
        byte = match[0][0]
        return b"\\%c" % _ESCAPES[byte] if byte in _ESCAPES else b"\\%03o" % byte

    escaped = re.sub(rb'[\x00-\x1f\x7f"\\]', escape, name)
    return name if escaped == name else b'"' + escaped + b'"'


def _unreadable(path: str) -> CrosscheckError:
    return CrosscheckError(
        ErrorCode.GIT_FAILED,
        f"git's patch and its list of files disagree at {path}.",
        "Run the review again; if this stays, report it with your git version.",
    )
