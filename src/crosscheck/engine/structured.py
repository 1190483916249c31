"""Reads a model's text as a typed value. Unreadable or ambiguous text is a failure, never an empty value."""

import json
import re
from collections.abc import Callable, Iterator, Set
from enum import StrEnum
from functools import cache
from typing import Any, Generic, Self, TypeVar

import msgspec
from msgspec import Struct

from crosscheck.backends.backend import Prompt
from crosscheck.backends.reply import Failure, FailureKind
from crosscheck.engine.prompting import fence, prompts_beside
from crosscheck.engine.schemas import Schema, reply_schema

T = TypeVar("T")

_instructions = prompts_beside(__file__)
_MAX_CANDIDATES = 50
_REPLY_EXCERPT_CHARACTERS = 1500
_LEADING_REASONING = re.compile(r"\s*<(think|thinking|reasoning)>.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)
_OBJECT_START = re.compile(r'\{\s*"')


class Word(StrEnum):
    """A choice that a model makes, in whatever letter case it writes it."""

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        spelt = re.sub(r"[\s_-]", "", str(value).lower())
        return next((member for member in cls if re.sub(r"[_-]", "", member.value) == spelt), None)


class Reader(Struct, Generic[T], frozen=True):
    """What kind of reply is wanted, and how to read one."""

    schema: Schema | None
    read: Callable[[str], tuple[T | None, Failure | None]]

    def instruct(self, prompt: Prompt) -> Prompt:
        """The schema always goes in the prompt too, for the backends that cannot enforce one."""
        if self.schema is None:
            return prompt
        demand = f"{_instructions('json_reply')}\n\n{json.dumps(self.schema, separators=(',', ':'))}"
        return Prompt(f"{prompt.system}\n\n{demand}", prompt.user)


def _read_text(text: str) -> tuple[str | None, Failure | None]:
    answer = without_reasoning(text)
    return (answer, None) if answer else (None, Failure(FailureKind.EMPTY, "the reply was empty"))


TEXT = Reader(None, _read_text)


def json_reader(
    reply_type: type[T], check: Callable[[T], Failure | None] | None = None, without: Set[str] = frozenset()
) -> Reader[T]:
    """`check` may fail a reply that is well-formed but unusable. `without` are optional fields not to ask for."""
    whole = _schema_of(reply_type)
    asked = {name: field for name, field in whole["properties"].items() if name not in without}
    schema = whole | {"properties": asked, "required": list(asked)}

    def read(text: str) -> tuple[T | None, Failure | None]:
        answer, failure = _read_text(text)
        if answer is None:
            return None, failure
        try:
            value = _extract(answer, reply_type, list(schema["properties"]))
        except ValueError as error:
            return None, Failure(FailureKind.INVALID_OUTPUT, f"the reply was not the JSON asked for: {error}")
        return value, check(value) if check else None

    return Reader(schema, read)


def repair_prompt(prompt: Prompt, reply: str, failure: Failure) -> Prompt:
    problem = fence("PROBLEM", f"{failure.message}\n\nIt began:\n{reply[:_REPLY_EXCERPT_CHARACTERS]}")
    return Prompt(prompt.system, f"{prompt.user}\n\n{_instructions('repair')}\n\n{problem}")


def without_reasoning(text: str) -> str:
    reasoning = _LEADING_REASONING.match(text)
    return text[reasoning.end() if reasoning else 0 :].strip()


_schema_of: Callable[[type], Schema] = cache(reply_schema)


def _extract(text: str, reply_type: type[T], keys: list[str]) -> T:
    """The one object of this type in the text, which may be bare, fenced or surrounded by prose."""
    problem = None
    for data, source in _objects(text):
        if isinstance(data, Exception):
            problem = problem or str(data)
            continue
        try:
            # The round trip replaces lone surrogates, which JSON can spell and no file or terminal can hold.
            clean = json.dumps(data, ensure_ascii=False).encode(errors="replace")
            value = msgspec.json.decode(clean, type=reply_type, strict=False)
            json.dumps(msgspec.to_builtins(value), allow_nan=False)  # a number may come in quotes, and so may "nan"
        except (ValueError, RecursionError) as error:
            problem = problem or str(error)
            continue
        # An example, a draft or something quoted from the code must not pass for the answer beside it.
        rest = text.replace(source, "")
        if any(re.search(rf"""["']{key}["']\s*:""", rest) for key in keys):
            raise ValueError(problem or "it holds more than one answer")
        return value
    raise ValueError(problem or "it holds no JSON object")


def _objects(text: str) -> Iterator[tuple[Any, str]]:
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=_without_repeats)
    position = 0
    for _ in range(_MAX_CANDIDATES):
        start = _OBJECT_START.search(text, position)
        if start is None:
            return
        try:
            data, position = decoder.raw_decode(text, start.start())
            yield data, text[start.start() : position]
        except (ValueError, RecursionError) as error:
            position = start.end()
            yield error, ""


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for key, value in pairs:
        if data.setdefault(key, value) != value:
            raise ValueError(f"the key {key!r} appears twice")
    return data
