"""Cuts any JSON result into pages, losing nothing.

The first page has the result's own shape. Short fields, such as a verdict or an error, stay whole, and the long ones
share the room that is left. A list keeps its first items, which are its most important. Every cut leaves a note in its
place, and the later pages hold the rest of each value that was cut.
"""

from collections import deque
from typing import Any

import msgspec
from msgspec import Struct

_LEAST_PER_ITEM = 2000
_LEAST_PER_FIELD = 200
_NOTE_BYTES = 80
_BATCH = 200
"""What is left of a long list waits in batches, so that each page does not go over all of it."""


class Rest(Struct, frozen=True):
    """The value at `path`, from character, item or field number `start` on."""

    path: tuple[str | int, ...]
    start: int
    value: Any


def size(value: object) -> int:
    return len(msgspec.json.encode(value))


def paginate(result: dict[str, Any], room: int) -> tuple[dict[str, Any], list[list[Rest]]]:
    """The first page and the later ones, each of about `room` bytes."""
    first, cut = _fit(Rest((), 0, result), room)
    waiting = deque(cut)
    later: list[list[Rest]] = []
    left = 0
    while waiting:
        rest = waiting.popleft()
        around = size(Rest(rest.path, rest.start, None))
        if left < room // 2 and _is_over(rest.value, left - around):
            later.append([])
            left = room
        shown, cut = _fit(rest, max(left - around, _LEAST_PER_FIELD))
        later[-1].append(Rest(rest.path, rest.start, shown))
        left -= size(later[-1][-1]) + 1
        waiting.extendleft(reversed(cut))
    return first, later


def _is_over(value: object, room: int) -> bool:
    """Encoding the rest of a long text for each of its pages would take time by the square."""
    return (isinstance(value, str) and len(value) > room) or size(value) > room


def _fit(rest: Rest, room: int) -> tuple[Any, list[Rest]]:
    """What is shown of the value, and what is not."""
    if not isinstance(rest.value, str | list | dict) or not _is_over(rest.value, room):
        return rest.value, []
    return _fit_text(rest, room) if isinstance(rest.value, str) else _fit_entries(rest, room)


def _fit_text(rest: Rest, room: int) -> tuple[str, list[Rest]]:
    text, room = rest.value, room - _NOTE_BYTES
    end = min(len(text), room)
    while (taken := size(text[:end])) > room:  # a character takes up to six bytes
        end = end * room // taken
    left_out = text[end:]
    return text[:end] + _note(f"{len(left_out)} more characters"), [Rest(rest.path, rest.start + end, left_out)]


def _fit_entries(rest: Rest, room: int) -> tuple[Any, list[Rest]]:
    is_list = isinstance(rest.value, list)
    entries = list(enumerate(rest.value, rest.start) if is_list else rest.value.items())
    shares = _shares(entries, room - _NOTE_BYTES, _LEAST_PER_ITEM if is_list else _LEAST_PER_FIELD)
    shown, cut = {}, []
    for (key, value), share in zip(entries, shares, strict=False):
        shown[key], inner = _fit(Rest((*rest.path, key), 0, value), share)
        cut += inner
    if left_out := entries[len(shares) :]:
        failures = sum(_is_failure(value) for _, value in left_out)
        counted = f"{len(left_out)} more" + (f", {failures} of them failed," if failures else "")
        shown["[cut]"] = _note("more" if rest.start else counted)
        for at in range(0, len(left_out), _BATCH):
            batch = dict(left_out[at : at + _BATCH])
            if at + _BATCH < len(left_out):
                batch["[cut]"] = _note("more")
            cut.append(Rest(rest.path, rest.start + len(shares) + at, list(batch.values()) if is_list else batch))
    return list(shown.values()) if is_list else shown, cut


def _shares(entries: list[tuple[Any, Any]], room: int, least: int) -> list[int]:
    """The room for each of the first entries: as many as can have `least` bytes, and always one."""
    sizes: list[int] = []
    promised = 0
    for key, value in entries:
        needed, overhead = size(value), size(key) + 2 if isinstance(key, str) else 1
        if sizes and promised + min(needed, least) + overhead > room:
            break
        sizes.append(needed)
        promised, room = promised + min(needed, least), room - overhead
    shares = list(sizes)
    for served, index in enumerate(sorted(range(len(sizes)), key=sizes.__getitem__)):
        shares[index] = min(sizes[index], max(room // (len(sizes) - served), _LEAST_PER_FIELD))
        room -= shares[index]
    return shares


def _is_failure(value: object) -> bool:
    return isinstance(value, dict) and bool(value.get("error") or False in (value.get("passed"), value.get("pass")))


def _note(what: str) -> str:
    return f"[cut: {what} on later pages]"
