"""The result of a review. Every output is a pure function of it."""

from enum import auto
from typing import Literal

from msgspec import Struct, field

from crosscheck.backends.backend import EvidenceClass
from crosscheck.backends.reply import FailureKind, ModelSource, Usage
from crosscheck.engine.estimate import Estimate
from crosscheck.engine.result import ModelResult, Outcome
from crosscheck.engine.structured import Word
from crosscheck.reviews.finding import Finding, Severity, Verification

Verdict = Literal["approve", "needs-fixes", "blocked", "incomplete", "nothing-to-review"]
SeatStatus = Literal["success", "unavailable", "failed", "timed_out", "invalid_output", "skipped"]


class RequirementStatus(Word):
    """Worst first."""

    MISSING = auto()
    DEVIATED = auto()
    PARTIAL = auto()
    NOT_VERIFIABLE = auto()
    IMPLEMENTED = auto()


class Trimmed(Struct, frozen=True):
    """Background that a reviewer's prompt had no room for."""

    budget: int
    estimated_tokens: int
    omitted: list[str]
    shortened: list[str]


class Seat(Struct, frozen=True, kw_only=True):
    """How one reviewer, cross-examiner or judge got on."""

    reviewer: str
    status: SeatStatus
    error: str | None = None
    failure: FailureKind | None = None
    summary: str = ""
    findings: int = 0
    model: str | None = None
    model_source: ModelSource = "unknown"
    evidence_class: EvidenceClass | None = None
    attempts: int = 0
    elapsed_ms: int = 0
    usage: Usage = field(default_factory=Usage)
    validation_errors: list[str] = []
    warnings: list[str] = []
    stderr_excerpt: str = ""
    """The end of what a failed program wrote to stderr."""
    logs: list[str] = []
    """For a failed seat: its log files, relative to the run folder."""
    strengths: list[str] = []
    suggestions: list[str] = []
    risk: Severity | None = None
    """These three are only asked of a plan's reviewers."""
    trimmed: Trimmed | None = None

    @property
    def failed(self) -> bool:
        return self.status not in ("success", "skipped")


class Skipped(Struct, frozen=True):
    file: str
    reason: str


class Coverage(Struct, frozen=True):
    reviewed: list[str] = []
    """Read whole by at least one reviewer who answered."""
    skipped: list[Skipped] = []
    """Left out on purpose."""
    missed: list[Skipped] = []
    """Should have been reviewed and were not. Any entry makes the review incomplete."""
    carried_over: list[str] = []
    """Those of `reviewed` that were not sent again, because they have not changed since an earlier review."""


class Withheld(Struct, frozen=True):
    file: str
    what: str
    line: int | None = None


class Assessment(Struct, frozen=True):
    """What one reviewer made of one requirement."""

    reviewer: str
    status: RequirementStatus
    evidence: str = ""
    file: str | None = None
    line: int | None = None
    quote: str = ""
    verification: Verification = Verification.UNVERIFIED


class Requirement(Struct, frozen=True):
    id: str
    text: str
    status: RequirementStatus
    evidence: str = ""
    """Of the assessment that decided the status."""
    assessments: list[Assessment] = []


class TestRun(Struct, frozen=True, kw_only=True):
    command: str
    outcome: Literal["passed", "failed", "inconclusive"]
    ending: str
    exit_code: int | None
    output: str
    """Masked; of a long one, the start and the end."""
    elapsed_ms: int


class TestExecution(Struct, frozen=True):
    outcome: Literal["passed", "failed", "inconclusive", "not_run", "policy_blocked"]
    reason: str = ""
    runs: list[TestRun] = []
    isolation: str | None = None


class CycleSummary(Struct, frozen=True):
    current_high: int
    current_actionable: int


class Review(ModelResult, frozen=True):
    verdict: Verdict
    summary: str
    partial: bool
    """A reviewer failed."""
    run_id: str
    run_dir: str
    kind: str
    target: str
    findings: list[Finding]
    """Open ones first; then worst first; then most believable first."""
    fix_order: list[str]
    reviews: list[Seat]
    coverage: Coverage
    fixed: list[Finding] = []
    """Open in the review that this one follows on from, and gone now."""
    examiners: list[Seat] = []
    judges: list[Seat] = []
    """In the order tried."""
    provers: list[Seat] = []
    requirements: list[Requirement] = []
    """When code is reviewed against a plan."""
    plan_digest: str | None = None
    test_execution: TestExecution | None = None
    reviews_file: str | None = None
    cycle_summary: CycleSummary | None = None
    """For a phase review that is not incomplete."""
    withheld: list[Withheld] = []
    dry_run: bool = False
    estimates: list[Estimate] = []
    """Only in a dry run."""

    @property
    def open_findings(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.open]

    @property
    def outcome(self) -> Outcome:
        return "incomplete" if self.verdict == "incomplete" and not self.dry_run else "ok"


def unreviewed(kind: str, why: str) -> Review:
    """Stands in for a review that could not run, since a missing comment or an empty log would pass for a clean one."""
    return Review(
        tool="review",
        run_id="",
        run_dir="",
        kind=kind,
        target="",
        verdict="incomplete",
        partial=False,
        summary=f"Nothing was reviewed. {why}",
        findings=[],
        fix_order=[],
        reviews=[],
        coverage=Coverage(),
    )
