"""The kinds of check. Each is read by itself, so that a malformed one spoils no other."""

from collections.abc import Mapping
from typing import Annotated, Any, get_args

import msgspec
from msgspec import Meta, Struct

from crosscheck.engine.wording import shortened
from crosscheck.settings.mistakes import explain
from crosscheck.system import patterns

Seconds = Annotated[float, Meta(gt=0, le=3600)]
Wanted = Annotated[str, Meta(min_length=1)]
"""Any text contains the empty one, so that check could not fail."""

_SHOWN_CHARACTERS = 80


class _Check(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, tag_field="kind"):
    id: str | None = None


class TextCheck(_Check, frozen=True, kw_only=True):
    target_text: str
    case_insensitive: bool = False

    async def fault(self) -> str | None:
        """None when it passes. Raises PatternError when that cannot be told."""
        raise NotImplementedError

    def _lacking(self, values: list[str]) -> list[str]:
        fold = str.casefold if self.case_insensitive else str
        text = fold(self.target_text)
        return [value for value in values if fold(value) not in text]


class Contains(TextCheck, frozen=True, kw_only=True, tag="contains"):
    value: Wanted

    async def fault(self) -> str | None:
        return f"It lacks {quoted(self.value)}." if self._lacking([self.value]) else None


class NotContains(TextCheck, frozen=True, kw_only=True, tag="not_contains"):
    value: Wanted

    async def fault(self) -> str | None:
        return None if self._lacking([self.value]) else f"It contains {quoted(self.value)}."


class ContainsAny(TextCheck, frozen=True, kw_only=True, tag="contains_any"):
    values: Annotated[list[Wanted], Meta(min_length=1, max_length=100)]

    async def fault(self) -> str | None:
        return f"It has none of {quoted(*self.values)}." if self._lacking(self.values) == self.values else None


class ContainsAll(TextCheck, frozen=True, kw_only=True, tag="contains_all"):
    values: Annotated[list[Wanted], Meta(min_length=1, max_length=100)]

    async def fault(self) -> str | None:
        return f"It lacks {quoted(*lacking)}." if (lacking := self._lacking(self.values)) else None


class MinLength(TextCheck, frozen=True, kw_only=True, tag="min_length"):
    value: Annotated[int, Meta(ge=0)]

    async def fault(self) -> str | None:
        length = len(self.target_text)
        return f"Its length is {length:,}, under {self.value:,}." if length < self.value else None


class RegexMatch(TextCheck, frozen=True, kw_only=True, tag="regex_match"):
    value: Wanted

    async def fault(self) -> str | None:
        found = await patterns.search(self.value, self.target_text, ignore_case=self.case_insensitive)
        return None if found else f"Nothing in it matches {quoted(self.value)}."


class ShellCheck(_Check, frozen=True, kw_only=True, tag="shell"):
    cmd: str
    timeout_s: Seconds = 30
    expect_exit: int = 0
    expect_stdout_contains: Wanted | None = None
    expect_stdout_regex: Wanted | None = None


class UrlHead(_Check, frozen=True, kw_only=True, tag="url_head"):
    url: str
    expect_status: Annotated[int, Meta(ge=100, le=599)] = 200
    timeout_s: Seconds = 10


Check = Contains | NotContains | ContainsAny | ContainsAll | MinLength | RegexMatch | ShellCheck | UrlHead

KINDS = {str(kind.__struct_config__.tag): kind for kind in get_args(Check)}


def read_check(given: Mapping[str, Any]) -> Check:
    """Raises ValueError with the cause and the remedy."""
    kind = KINDS.get(str(given.get("kind")))
    if kind is None:
        raise ValueError(f"Its `kind` must be one of {', '.join(KINDS)}.")
    try:
        check: Check = msgspec.convert(given, kind, strict=False)
    except msgspec.ValidationError as error:
        fields = ", ".join(kind.__struct_fields__)
        raise ValueError(f"{explain(error)[:200]}. A `{given['kind']}` check takes {fields}.") from error
    return check


def quoted(*values: str) -> str:
    return ", ".join(f'"{shortened(each, _SHOWN_CHARACTERS)}"' for each in values)
