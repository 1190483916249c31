"""Lets a model that sees only its prompt read and search a little more of the code."""

from bisect import bisect_left
from collections.abc import Sequence
from enum import auto
from itertools import islice

from msgspec import Struct

from crosscheck.engine.lookups import Found
from crosscheck.engine.structured import Word
from crosscheck.reviews.judging.dossier import one_line
from crosscheck.reviews.subjects.excerpt import numbered_around
from crosscheck.reviews.subjects.subject import Subject

MAX_LOOKUPS = 6
MAX_TOKENS = 12_000

_READ_REACH = 60
_MAX_MATCHES = 30
_MAX_MATCH_CHARACTERS = 200
_MIN_SEARCH_CHARACTERS = 3
_NOT_AVAILABLE = "There is no such file, or it is not one that can be shown."


class Action(Word):
    READ = auto()
    SEARCH = auto()


class Lookup(Struct, frozen=True):
    action: Action
    target: str
    """A path to read, or exact text to search for."""
    line: int | None = None


async def look_up(subject: Subject, lookups: Sequence[Lookup]) -> list[Found]:
    return [
        Found(
            f"{lookup.action}: {one_line(lookup.target)[:200]}",
            await (_read(subject, lookup) if lookup.action is Action.READ else _search(subject, lookup.target)),
        )
        for lookup in list(dict.fromkeys(lookups))[:MAX_LOOKUPS]
    ]


async def _read(subject: Subject, lookup: Lookup) -> str:
    await subject.load([lookup.target])
    file = subject.file(lookup.target)
    if file is None or not file.lines:
        return _NOT_AVAILABLE
    row = min(bisect_left(file.numbers, lookup.line or _READ_REACH), len(file.lines) - 1)
    return numbered_around(file, range(row, row + 1), _READ_REACH)


async def _search(subject: Subject, text: str) -> str:
    text = text.strip()
    if len(text) < _MIN_SEARCH_CHARACTERS or len(text) > _MAX_MATCH_CHARACTERS or not text.isprintable():
        return f"Search for one line of {_MIN_SEARCH_CHARACTERS} to {_MAX_MATCH_CHARACTERS} characters."
    files, complete = await subject.files_holding(text)
    # Matching again on the masked text means that a search cannot be used to guess a secret.
    matches = (
        f"{file.path}:{file.numbers[row]}: {line.strip()[:_MAX_MATCH_CHARACTERS]}"
        for file in files
        for row, line in enumerate(file.lines)
        if text in line and file.marks[row] != "-"
    )
    shown = list(islice(matches, _MAX_MATCHES + 1))
    more = ["(there may be more)"] if len(shown) > _MAX_MATCHES or not complete else []
    return "\n".join(shown[:_MAX_MATCHES] + more) or "No match."
