"""Finds many literals in a text at once.

One scan per literal, or one alternation of them all, is several times slower than this: literals that share a rare
character share one scan for it, which `re` does at the speed of memory.
"""

import re
from collections.abc import Iterator, Mapping, Sequence


class Landmarks:
    def __init__(self, literals: Mapping[str, str], *, rare: Sequence[str]) -> None:
        """Each literal comes with a short pattern that must follow it, and is found by the first of `rare` in it."""
        groups: dict[str, list[tuple[str, int]]] = {}
        for literal in literals:
            anchor = next((anchor for anchor in rare if anchor in literal), literal)
            groups.setdefault(anchor, []).append((literal, literal.index(anchor) + len(anchor)))
        self._scans = [(_scan(anchor, group, literals), group) for anchor, group in groups.items()]

    def find(self, text: str) -> Iterator[tuple[str, int]]:
        """Each literal's occurrences, in order, with where they end."""
        for scan, group in self._scans:
            for found in scan.finditer(text):
                for literal, cut in group:
                    if text.startswith(literal, found.end() - cut):
                        yield literal, found.end() - cut + len(literal)


def _scan(anchor: str, group: list[tuple[str, int]], followed_by: Mapping[str, str]) -> re.Pattern[str]:
    around = "|".join(
        f"(?<={re.escape(literal[:cut])})(?={re.escape(literal[cut:])}{followed_by[literal]})" for literal, cut in group
    )
    before = {literal[: cut - len(anchor)][-1:] for literal, cut in group}
    quick = "" if "" in before else f"(?<=[{re.escape(''.join(sorted(before)))}]{re.escape(anchor)})"
    return re.compile(f"{re.escape(anchor)}{quick}(?:{around})", re.ASCII)
