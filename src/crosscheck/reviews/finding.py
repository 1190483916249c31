"""A finding, from one reviewer's report to the merged entry in a result."""

from collections.abc import Iterable
from enum import StrEnum, auto
from typing import Literal

from msgspec import Struct

from crosscheck.engine.structured import Word
from crosscheck.formats.claim import Claim as Claim
from crosscheck.formats.severity import Severity as Severity

Status = Literal["confirmed", "unconfirmed", "contested", "rejected", "dismissed"]
Decision = Literal["accepted", "dismissed"]
SinceLast = Literal["new", "still_open", "fixed"]
ProofOutcome = Literal["reproduced", "not_reproduced", "inconclusive", "not_attempted"]

OWN_NAME = "crosscheck"
"""The source of what crosscheck finds by itself."""


class Verification(StrEnum):
    """What crosscheck itself established, best first. No model can set it."""

    REPRODUCED = auto()
    """Only ever of a finding, never of one report."""
    GROUNDED = auto()
    OUT_OF_SCOPE = auto()
    UNVERIFIED = auto()


class Stance(Word):
    UPHELD = auto()
    REFUTED = auto()
    UNSURE = auto()


class CodeLine(Struct, frozen=True):
    line: int
    """In the new file; for a removed line, where it was."""
    mark: str
    """`+`, `-` or a space, as in a diff."""
    text: str


def fingerprint(code: Iterable[CodeLine]) -> tuple[str, ...]:
    """What stays the same when code is moved or indented."""
    return tuple(squeezed for line in code if (squeezed := "".join(line.text.split())))


class Report(Struct, frozen=True, kw_only=True):
    """One claim by one reviewer, checked against the code."""

    claim: Claim
    reviewer: str
    index: int
    voice: str
    vendor: str = ""
    verification: Verification = Verification.UNVERIFIED
    code: tuple[CodeLine, ...] = ()
    context: tuple[CodeLine, ...] = ()
    within: str = ""
    """The first line of the function that holds the code."""
    checked: bool = True
    """False when there was no code or no quote to check, so that being unverified says nothing against it."""
    content: str = ""
    """A digest of what it is about, where `code` does not show that: a masked secret, or a whole file."""
    stood_by: str = ""
    """For a report from an earlier run: a digest of its function when its reviewer last stood by it."""
    requirement: str = ""
    """The one that it says is not met."""
    established: bool = False
    """Found by crosscheck itself, so no model's opinion bears on it."""

    @property
    def key(self) -> tuple[str, int]:
        return self.reviewer, self.index


def own_report(claim: Claim, index: int = 0, code: tuple[CodeLine, ...] = (), content: str = "") -> Report:
    return Report(
        claim=claim,
        reviewer=OWN_NAME,
        index=index,
        voice=OWN_NAME,
        verification=Verification.GROUNDED,
        code=code,
        content=content,
        established=True,
    )


class Source(Struct, frozen=True):
    reviewer: str
    index: int
    title: str
    severity: Severity
    file: str | None
    line: int | None


class Vote(Struct, frozen=True, kw_only=True):
    reviewer: str
    voice: str
    vote: Stance
    reason: str
    file: str | None = None
    quote: str = ""
    independent: bool = True
    """False when the examiner shares a vendor with a reviewer who raised the finding."""


class Group(Struct, frozen=True):
    """Reports with one cause, and what the panel has said about them. The first report's wording is shown."""

    reports: tuple[Report, ...]
    votes: tuple[Vote, ...] = ()
    rejected_by: str | None = None
    """The voice of a judge who agreed with a refutation."""
    contradiction: str | None = None
    id: str | None = None
    """Set when it is a finding from an earlier run."""
    since_last: SinceLast | None = None
    decision: Decision | None = None
    reason: str = ""

    @property
    def lead(self) -> Report:
        return self.reports[0]

    @property
    def severity(self) -> Severity:
        """The worst that anyone gave it, so that merging can never talk a finding down."""
        return min((report.claim.severity for report in self.reports), key=lambda severity: severity.rank)

    @property
    def voices(self) -> set[str]:
        return {report.voice for report in self.reports}

    @property
    def established(self) -> bool:
        return any(report.established for report in self.reports)


class Proof(Struct, frozen=True):
    """An attempt to reproduce a finding by running its code."""

    outcome: ProofOutcome
    reason: str = ""
    author: str = ""
    path: str = ""
    script: str = ""
    command: str = ""
    predicted: str = ""
    """What the script was to observe if the finding is right. Its author said so before it ran."""
    expected: str = ""
    """And what it was to observe of correct code."""
    observed: str | None = None
    output: str = ""
    fix: str = ""
    """The diff with which it was run again, as a control."""
    on_base: ProofOutcome | None = None
    isolation: str | None = None


class Finding(Claim, frozen=True, kw_only=True):
    id: str
    status: Status
    verification: Verification
    open: bool
    """Whether it counts towards the verdict."""
    score: float
    """Higher is more believable. Not a probability."""
    sources: list[Source]
    votes: list[Vote] = []
    contradiction: str | None = None
    code: list[CodeLine] = []
    """The quoted lines, as crosscheck found them."""
    context: list[CodeLine] = []
    """The lines just before and after those."""
    within: str = ""
    content: str = ""
    since_last: SinceLast | None = None
    """Set in a review that follows on from an earlier one."""
    decision: Decision | None = None
    reason: str = ""
    """The user's, for their decision."""
    proof: Proof | None = None

    @property
    def raisers(self) -> list[str]:
        return list(dict.fromkeys(source.reviewer for source in self.sources))

    def as_report(self) -> Report:
        """Its wording and place, as nobody's report."""
        claim = Claim(**{name: getattr(self, name) for name in Claim.__struct_fields__})
        return Report(claim=claim, reviewer="", index=0, voice="", code=tuple(self.code), within=self.within)
