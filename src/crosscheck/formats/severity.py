"""How bad a finding is, and other tools' words for that."""

import re
from enum import StrEnum, auto


class Severity(StrEnum):
    CRITICAL = auto()
    HIGH = auto()
    MEDIUM = auto()
    LOW = auto()
    INFO = auto()

    @classmethod
    def _missing_(cls, value: object) -> "Severity | None":
        """Models and tools have other words for these too."""
        return severity_named(str(value))

    @property
    def rank(self) -> int:
        """Lower is worse."""
        return _RANKS[self]

    def reaches(self, threshold: "Severity") -> bool:
        return self.rank <= threshold.rank


_RANKS = {severity: rank for rank, severity in enumerate(Severity)}
_SYNONYMS = {
    Severity.CRITICAL: "blocker blocking fatal showstopper urgent p0",
    Severity.HIGH: "error major severe serious important p1",
    Severity.MEDIUM: "warning warn moderate med normal p2",
    Severity.LOW: "minor note notice nit nitpick trivial style suggestion p3",
    Severity.INFO: "information informational hint none negligible p4",
}
_BY_WORD = {word: level for level, words in _SYNONYMS.items() for word in (level, *words.split())}
_FILLER = {"severity", "priority", "risk", "badge"}
_CVSS_FLOORS = [(9, Severity.CRITICAL), (7, Severity.HIGH), (4, Severity.MEDIUM), (0.1, Severity.LOW)]


def severity_named(label: str) -> Severity | None:
    """Reads `HIGH`, `🟠 Major` and `Severity: P1`, but not a phrase that merely holds such a word."""
    words = [word for word in re.findall(r"[^\W_]+", label.lower()) if word not in _FILLER]
    return _BY_WORD.get(words[0]) if len(words) == 1 else None


def severity_of_cvss(score: object) -> Severity | None:
    try:
        number = float(str(score))
    except ValueError:
        return severity_named(str(score))
    return next((level for floor, level in _CVSS_FLOORS if number >= floor), None)
