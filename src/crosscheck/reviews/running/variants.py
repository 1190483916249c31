"""The versions of a finding's file that a script is run against, besides the real one."""

import difflib
import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from msgspec import Struct

_EXTENSIONS_BY_COMMENT = {
    "#": "py pyx rb sh bash zsh pl pm r jl ex exs cr nim tcl ps1 awk",
    "//": "js mjs cjs jsx ts mts cts tsx go rs c h cc cpp cxx hpp java kt scala groovy swift cs fs dart php zig",
    "--": "lua sql hs elm",
    ";": "clj el lisp scm",
    "%": "erl",
}
_COMMENTS = {f".{each}": mark for mark, listed in _EXTENSIONS_BY_COMMENT.items() for each in listed.split()}
_NOT_A_PROGRAM = b")]} this is not a program {[(\n"


class Edit(Struct, frozen=True):
    old: str
    new: str


class Variants(Struct, frozen=True):
    """A script that searches the file finds both the fault and the fix in each of the first two."""

    disguised: bytes
    """Behaves like the real file, with the fix in comments."""
    fixed: bytes
    """With the old lines in comments."""
    broken: bytes
    fix: str
    """As a diff."""


def comment_mark(path: str, content: bytes) -> str | None:
    return _COMMENTS.get(PurePosixPath(path).suffix.lower()) or ("#" if content.startswith(b"#!") else None)


def variants_of(content: bytes, mark: str, edits: Sequence[Edit], lines: range) -> Variants:
    """Raises ValueError, in words for the model, unless the edits apply and one of them is within those lines."""
    text = content.decode(errors="surrogateescape").replace("\r\n", "\n")
    edits = [Edit(each.old.replace("\r\n", "\n"), each.new.replace("\r\n", "\n")) for each in edits]
    places = sorted(
        ((_find(text, edit.old, lines), edit) for edit in edits if edit.old != edit.new), key=lambda p: p[0]
    )
    if not any(_distance(text, start, edit.old, lines) == 0 for start, edit in places):
        raise ValueError(f"The fix must change something within lines {lines.start} to {lines.stop - 1}.")

    def edited(replacements: list[str]) -> str:
        pieces, done = [], 0
        for (start, edit), replacement in zip(places, replacements, strict=True):
            if start < done:
                raise ValueError("The edits of the fix overlap.")
            pieces += [text[done:start], replacement]
            done = start + len(edit.old)
        return "".join(pieces) + text[done:]

    def variant(code: list[str], in_comments: list[str]) -> bytes:
        # The space changes no behaviour, and defeats a search for several lines at once.
        body = edited([re.sub(r"(?<!\\)\n", " \n", each) for each in code])
        whole = "\n".join([body, *(f"{mark} {line}" for each in in_comments for line in each.split("\n")), ""])
        return whole.replace("\n", "\r\n" if b"\r\n" in content else "\n").encode(errors="surrogateescape")

    old, new = [edit.old for _, edit in places], [edit.new for _, edit in places]
    diff = list(difflib.unified_diff(text.split("\n"), edited(new).split("\n"), lineterm="", n=1))[2:]
    fix = "\n".join(diff).encode(errors="replace").decode()
    return Variants(variant(old, new), variant(new, old), _NOT_A_PROGRAM, fix)


def _find(text: str, old: str, lines: range) -> int:
    """The place nearest to those lines, which is the last before them or the first from there on."""
    begin = sum(len(line) + 1 for line in text.split("\n")[: lines.start - 1])
    starts = [start for start in (text.rfind(old, 0, begin + len(old) - 1), text.find(old, begin)) if start >= 0]
    if not (starts and old.strip()):
        raise ValueError(f"The fix replaces {old[:200]!r}, which is not in the file.")
    return min(starts, key=lambda start: _distance(text, start, old, lines))


def _distance(text: str, start: int, old: str, lines: range) -> int:
    first = text.count("\n", 0, start) + 1
    return max(lines.start - (first + old.rstrip("\n").count("\n")), first - lines[-1], 0)
