"""Which sections a report has, and in what order. Each is drawn by the template of its name."""

from msgspec import Struct

from crosscheck.reviews.documents.phrases import in_fix_order
from crosscheck.reviews.finding import Finding
from crosscheck.reviews.result import Review, Seat

_FIXES_BESIDE_THE_VERDICT = 5


class Stage(Struct, frozen=True):
    role: str
    seats: list[Seat]


class Outline(Struct, frozen=True, kw_only=True):
    sections: dict[str, str]
    """Titles by name."""
    stages: list[Stage]
    fixes: list[Finding]
    first_fixes: list[Finding]
    disputed: list[Finding]
    opinions: list[Seat]


def stages_of(review: Review) -> list[Stage]:
    seats = {"reviewer": review.reviews, "examiner": review.examiners, "judge": review.judges, "prover": review.provers}
    return [Stage(role, held) for role, held in seats.items() if held]


def outline_of(review: Review) -> Outline:
    stages, fixes, coverage = stages_of(review), in_fix_order(review), review.coverage
    # "And 1 more" would take the room of the one that it leaves out.
    first_fixes = fixes if len(fixes) <= _FIXES_BESIDE_THE_VERDICT + 1 else fixes[:_FIXES_BESIDE_THE_VERDICT]
    disputed = [each for each in review.findings if each.contradiction or (each.open and each.status == "contested")]
    opinions = [seat for seat in review.reviews if seat.summary or seat.risk or seat.strengths or seat.suggestions]
    any_failed = any(seat.failed for stage in stages for seat in stage.seats)
    failures_lead = review.verdict == "incomplete" or not fixes
    tests = review.test_execution
    sections: list[tuple[str, str, object]] = [
        ("estimates", "Estimate", review.estimates),
        ("failures", "Failures", any_failed and failures_lead),
        ("findings", "Findings", review.findings or review.fixed),
        ("tests", "Tests", tests and (tests.runs or tests.reason)),
        ("requirements", "Requirements", review.requirements),
        ("contradictions", "Contradictions", disputed),
        ("order", "Fix order", len(fixes) > len(first_fixes)),
        ("grid", "Who found what", review.findings),
        ("opinions", "Opinions", opinions),
        ("failures", "Failures", any_failed and not failures_lead),
        ("coverage", "Coverage", coverage.reviewed or coverage.missed or coverage.skipped or review.withheld),
        ("panel", "Time and cost", stages and not review.dry_run),
    ]
    return Outline(
        sections={name: title for name, title, present in sections if present},
        stages=stages,
        fixes=fixes,
        first_fixes=first_fixes,
        disputed=disputed,
        opinions=opinions,
    )
