"""Times, costs and lists of names, as people say them."""

from collections.abc import Iterable

from crosscheck.backends.reply import Usage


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
