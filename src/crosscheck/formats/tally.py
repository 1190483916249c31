"""Collects what a file holds into one batch per reviewer."""

from collections import Counter

from crosscheck.formats.claim import Batch, Claim
from crosscheck.formats.severity import Severity, severity_named


class Tally:
    """One reviewer's entries so far. Each becomes a finding or is counted in a note, so none goes missing unsaid."""

    def __init__(self) -> None:
        self.findings: list[Claim] = []
        self.failure: str | None = None
        self._remarks: Counter[str] = Counter()

    def remark(self, what: str) -> None:
        self._remarks[what] += 1

    def leave_out(self, why: str) -> None:
        self.remark(f"left out as {why}")

    def severity(self, label: str) -> Severity:
        level = severity_named(label)
        if level is None and label.strip():
            self.remark(f"read as medium, because the severity {label[:40]!r} is not one that crosscheck knows")
        return level or Severity.MEDIUM

    def batch(self, reviewer: str) -> Batch:
        notes = (f"{n:,} {'entry was' if n == 1 else 'entries were'} {what}." for what, n in self._remarks.items())
        return Batch(reviewer, self.findings, self.failure, tuple(notes))


class Tallies(dict[str, Tally]):
    """By reviewer, in order of first mention."""

    def __missing__(self, reviewer: str) -> Tally:
        return self.setdefault(reviewer, Tally())

    def batches(self) -> list[Batch]:
        return [tally.batch(reviewer) for reviewer, tally in self.items()]
