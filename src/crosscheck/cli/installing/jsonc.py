"""Changes one value in JSON that may have comments and trailing commas, and no other character of it."""

import json
import re
from typing import Any, NamedTuple

from crosscheck.settings.keys import Key

_STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?'
_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[}}\]])")
_PUNCTUATION = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    name: str
    start: int
    value_start: int
    end: int


def loads(text: str) -> Any:
    return json.loads(_blanked(_TRAILING_COMMA, _blanked(_COMMENT, text)))


def with_change(text: str, key: Key, value: object) -> str:
    """None removes the key. The text must load, and hold objects as far down the key as it holds anything."""
    bare = _blanked(_COMMENT, text)
    plain = _blanked(_TRAILING_COMMA, bare)
    opening = plain.index("{")
    while True:
        members, closing = _members(plain, opening)
        found = next((member for member in reversed(members) if member.name == key[0]), None)
        if found is None or len(key) == 1:
            break
        opening, key = found.value_start, key[1:]
    if value is None:
        return _without(text, bare, members, found) if found else text
    if found:
        return text[: found.value_start] + _spelt(text, value, _indent_at(text, found.start)) + text[found.end :]
    for name in reversed(key[1:]):
        value = {name: value}

    outer = _indent_at(text, opening)
    indent = _indent_at(text, members[-1].start) if members else outer + _step(text)
    end = len(text[:closing].rstrip())  # past any comment on the last member
    added = f"{_newline(text)}{indent}{json.dumps(key[0])}: {_spelt(text, value, indent)}"
    if not members:
        return text[:end] + added + ("" if "\n" in text[end:closing] else _newline(text) + outer) + text[end:]
    last = members[-1].end
    if "," in bare[last:closing]:
        return f"{text[:end]}{added},{text[end:]}"
    return f"{text[:last]},{text[last:end]}{added}{text[end:]}"


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    """Spaces keep every position. A comment that never ends stays, for the parser to refuse."""
    return pattern.sub(lambda match: match[0] if match[1] or _is_unclosed(match[0]) else " " * len(match[0]), text)


def _is_unclosed(comment: str) -> bool:
    return comment.startswith("/*") and not comment[2:].endswith("*/")


def _members(plain: str, opening: int) -> tuple[list[_Member], int]:
    """An object's members, and where it closes."""

    def next_token(position: int) -> int:
        skipped = _PUNCTUATION.match(plain, position)
        assert skipped
        return skipped.end()

    members, start = [], next_token(opening + 1)
    while plain[start] != "}":
        name, name_end = _DECODER.raw_decode(plain, start)
        value_start = next_token(name_end)
        members.append(_Member(name, start, value_start, _DECODER.raw_decode(plain, value_start)[1]))
        start = next_token(members[-1].end)
    return members, start


def _without(text: str, bare: str, members: list[_Member], member: _Member) -> str:
    own_comma = re.compile(r"\s*,").match(bare, member.end)
    after = text[member.end : own_comma.end() - 1] + text[own_comma.end() :] if own_comma else text[member.end :]
    before = text[: member.start]
    if re.match(r"[ \t]*\r?\n", after):  # otherwise what follows could end up inside a comment
        before = before.rstrip()
    if not own_comma and len(members) > 1:
        comma = bare.index(",", members[-2].end)
        before = before[:comma] + before[comma + 1 :]
    return before + after


def _spelt(text: str, value: object, indent: str) -> str:
    return json.dumps(value, indent=_step(text), ensure_ascii=False).replace("\n", _newline(text) + indent)


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _step(text: str) -> str:
    indented = re.search(r'\n([ \t]+)"', text)
    return indented[1] if indented else "  "


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
