"""What the review and the audit of a draft come to. A score that is missing is never a pass."""

from typing import Literal

from msgspec import Struct

from crosscheck.reviews.result import Review
from crosscheck.tools.checking.auditing.audit import Audit

Verdict = Literal["success", "audit_failed", "audit_inconclusive"]


class Appraisal(Struct, frozen=True):
    verdict: Verdict
    review: Review | None
    audit: Audit | None

    @property
    def objections(self) -> str:
        items = (each for each in (self.audit.items if self.audit else ()) if each.score is not None)
        worst_first = sorted(items, key=lambda each: each.score or 0)
        failed = [each for each in worst_first if each.failed] or worst_first  # a threshold above the pass mark
        findings = self.review.open_findings if self.review else []
        return "\n".join(
            [
                *(f"- {each.severity}: it must meet this: {each.description} {each.rationale}" for each in failed),
                *(f"- {each.severity}: {each.title}. {each.explanation} {each.recommendation}" for each in findings),
            ]
        )


def audit_verdict(audit: Audit | None, threshold: float) -> Verdict:
    if audit is None or audit.audit_process_failure or audit.overall_score is None:
        return "audit_inconclusive"
    if audit.overall_score < threshold or any(each.failed and each.severity == "high" for each in audit.items):
        return "audit_failed"
    is_undecided = any(not each.passed and not each.failed for each in audit.items)
    return "audit_inconclusive" if is_undecided else "success"
