"""Times, costs, counts and names as people say them, and any text made safe to show."""

import re
from collections.abc import Iterable

from crosscheck.backends.reply import Usage

# Control characters, and the ones that reorder text on screen.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def duration(milliseconds: float) -> str:
    seconds = milliseconds / 1000
    if seconds < 10:
        return f"{seconds:.1f} s"
    return f"{seconds:.0f} s" if seconds < 90 else f"{seconds // 60:.0f} min {int(seconds % 60)} s"


def dollars(usd: float) -> str:
    return "under $0.01" if 0 < usd < 0.005 else f"${usd:.2f}"


def cost(usage: Usage) -> str:
    if usage.cost_usd is None:
        return "cost unknown"
    if usage.cache_hits and not usage.calls:
        return "from the cache"
    return (
        f"about {dollars(usage.cost_usd)}" if usage.estimated and usage.cost_usd >= 0.005 else dollars(usage.cost_usd)
    )


def names(items: Iterable[str]) -> str:
    *others, last = dict.fromkeys(items)
    return f"{', '.join(others)} and {last}" if others else last


def count_of(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}…"


def paragraphs(*parts: str | None) -> str:
    return "\n\n".join(filter(None, parts))
