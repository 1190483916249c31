"""The verdict. Its first duty is that a review which did not happen never looks like a clean one."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from crosscheck.engine.wording import count_of, names
from crosscheck.reviews.finding import Finding, Severity, Verification
from crosscheck.reviews.result import Coverage, Requirement, RequirementStatus, Review, Seat, TestExecution, Verdict

_IN_PLACE_OF_APPROVE: dict[str, Verdict] = {"failed": "needs-fixes", "inconclusive": "incomplete"}
_OF_TESTS = {
    "passed": "The tests passed.",
    "failed": "The tests failed.",
    "inconclusive": "The tests gave no result.",
    "not_run": "The tests were read, not run.",
    "policy_blocked": "The tests were not allowed to run.",
}


def verdict_of(findings: Sequence[Finding], seats: Sequence[Seat], coverage: Coverage) -> Verdict:
    if coverage.missed:
        return "incomplete"
    if any_reaches(findings, Severity.CRITICAL):
        return "blocked"
    if any_reaches(findings, Severity.MEDIUM):
        return "needs-fixes"
    if not seats:
        return "nothing-to-review"
    return "incomplete" if most_failed(seats) else "approve"


def with_tests(review: Review, tests: TestExecution) -> Review:
    """Not even dismissing the finding about failed tests makes that an approval."""
    if review.verdict == "nothing-to-review":
        return replace(review, test_execution=tests)
    verdict = _IN_PLACE_OF_APPROVE.get(tests.outcome, "approve") if review.verdict == "approve" else review.verdict
    return replace(
        review, verdict=verdict, summary=f"{review.summary} {_OF_TESTS[tests.outcome]}", test_execution=tests
    )


def any_reaches(findings: Sequence[Finding], threshold: Severity) -> bool:
    return any(finding.open and finding.severity.reaches(threshold) for finding in findings)


def most_failed(seats: Sequence[Seat]) -> bool:
    """Of those that were sent a prompt, if any were: a linter's success makes up for no model's failure."""
    asked = [seat for seat in seats if seat.evidence_class != "diff-only"] or seats
    return sum(seat.failed for seat in asked) > sum(seat.status == "success" for seat in asked)


def plain_summary(findings: Sequence[Finding], seats: Sequence[Seat], coverage: Coverage) -> str:
    """The facts in a sentence or two. No model has a say in it."""
    counts = Counter(finding.severity for finding in findings if finding.open)
    listed = ", ".join(f"{counts[severity]} {severity}" for severity in Severity if counts[severity])
    if reproduced := sum(each.open and each.verification is Verification.REPRODUCED for each in findings):
        listed += f"; {reproduced} reproduced"
    found = f"Open findings: {listed}." if counts else ""
    if coverage.missed:
        total = len(coverage.missed) + len(coverage.reviewed)
        return f"{len(coverage.missed)} of {count_of(total, 'file')} went unreviewed. {found}".strip()
    if coverage.skipped and not seats:
        return f"Every changed file was skipped. {found}".strip()
    if most_failed(seats):
        return f"Most of the panel failed. {found}".strip()
    where = f" in {count_of(len(coverage.reviewed), 'file')}" if coverage.reviewed else ""
    return found or f"No open findings{where}."


def with_requirements(review: Review, requirements: Sequence[Requirement]) -> Review:
    """Code that was not in fact held against its plan is not approved against it."""
    if unanswered := [each.id for each in requirements if not each.assessments]:
        return replace(review, verdict="incomplete", summary=f"No reviewer answered for {names(unanswered)}.")
    if review.verdict == "approve" and {each.status for each in requirements} == {RequirementStatus.NOT_VERIFIABLE}:
        return replace(review, verdict="incomplete", summary="None of the plan's requirements could be verified.")
    return review
