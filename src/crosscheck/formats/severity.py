"""Other tools' words for how bad a finding is."""

import re
from typing import Literal

Level = Literal["critical", "high", "medium", "low", "info"]

_SYNONYMS: dict[Level, str] = {
    "critical": "blocker blocking fatal showstopper urgent p0",
    "high": "error major severe serious important p1",
    "medium": "warning warn moderate med normal p2",
    "low": "minor note notice nit nitpick trivial style suggestion p3",
    "info": "information informational hint none negligible p4",
}
_LEVELS = {word: level for level, words in _SYNONYMS.items() for word in (level, *words.split())}
_FILLER = {"severity", "priority", "risk", "badge"}
_CVSS_FLOORS: list[tuple[float, Level]] = [(9, "critical"), (7, "high"), (4, "medium"), (0.1, "low")]


def level_named(label: str) -> Level | None:
    """Reads `HIGH`, `🟠 Major` and `Severity: P1`, but not a phrase that merely holds such a word."""
    words = [word for word in re.findall(r"[^\W_]+", label.lower()) if word not in _FILLER]
    return _LEVELS.get(words[0]) if len(words) == 1 else None


def level_of_cvss(score: object) -> Level | None:
    try:
        number = float(str(score))
    except ValueError:
        return level_named(str(score))
    return next((level for floor, level in _CVSS_FLOORS if number >= floor), None)
