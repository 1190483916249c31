"""Reads the JSON that CLIs print. Its shape drifts between versions, so a field of another type counts as absent."""

import contextlib
import json
from pathlib import Path
from typing import Any

from crosscheck.backends.prices import Tokens


class Fields:
    """A JSON object, read by dotted paths."""

    def __init__(self, data: object) -> None:
        self.data: dict[str, Any] = data if isinstance(data, dict) else {}

    def __bool__(self) -> bool:
        return bool(self.data)

    def get(self, path: str) -> object:
        value: object = self.data
        for key in path.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def table(self, path: str) -> "Fields":
        return Fields(self.get(path))

    def tables(self, path: str) -> "list[Fields]":
        values = self.get(path)
        return [Fields(value) for value in values] if isinstance(values, list) else []

    def text(self, path: str) -> str:
        value = self.get(path)
        return value.encode(errors="replace").decode() if isinstance(value, str) else ""

    def texts(self, path: str) -> list[str]:
        values = self.get(path)
        return [Fields({"item": value}).text("item") for value in values] if isinstance(values, list) else []

    def number(self, path: str) -> float:
        value = self.get(path)
        return value if isinstance(value, int | float) and 0 < value < 1e12 else 0

    def count(self, *paths: str) -> int:
        return sum(int(self.number(path)) for path in paths)


def read_object(text: str) -> Fields:
    """The object that starts at the first brace, whatever was printed around it."""
    try:
        return Fields(json.JSONDecoder(strict=False).raw_decode(text, text.index("{"))[0])
    except (ValueError, RecursionError):
        return Fields(None)


def read_file(path: Path) -> Fields:
    try:
        return read_object(path.read_text(encoding="utf-8", errors="replace"))
    except OSError:
        return Fields(None)


def read_lines(text: str) -> list[Fields]:
    """The events before the first damaged one, so that a stream with a hole in it has no ending."""
    decoder, events = json.JSONDecoder(strict=False), []
    with contextlib.suppress(ValueError, RecursionError):
        for line in text.split("\n"):  # splitlines also splits at U+2028 and others, which JSON leaves unescaped
            if line.startswith('{"'):
                events.append(Fields(decoder.decode(line)))
    return events


def of_type(events: list[Fields], kind: str) -> list[Fields]:
    return [event for event in events if event.get("type") == kind]


def last(events: list[Fields], kind: str) -> Fields:
    return next(reversed(of_type(events, kind)), Fields(None))


def counted(tokens: Tokens) -> Tokens | None:
    """Zero means that nobody counted."""
    return tokens if tokens.prompt else None
