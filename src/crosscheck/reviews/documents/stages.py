"""What one reviewer, or the judge, said, as Markdown."""

from collections.abc import Sequence

from crosscheck.engine.wording import paragraphs
from crosscheck.reviews.documents.markdown import finding_line
from crosscheck.reviews.documents.markdown_text import code, code_block, inline, prose
from crosscheck.reviews.finding import Claim
from crosscheck.reviews.result import Review, Seat


def reviewer_report(seat: Seat, claims: Sequence[Claim]) -> str:
    """Its own words, before anything was checked or merged."""
    sections = [f"# Review by {inline(seat.reviewer)}", prose(seat.summary)]
    for claim in claims:
        sections += [
            f"## {claim.severity.upper()}: {inline(claim.title)}",
            code(f"{claim.file}:{claim.line}" if claim.line else claim.file) if claim.file else "",
            code_block(claim.quote) if claim.quote else "",
            prose(claim.explanation),
            prose(claim.recommendation, "**Fix:**"),
        ]
    return paragraphs(*sections, "" if claims else "No findings.") + "\n"


def judge_summary(seat: Seat, review: Review) -> str:
    by_id = {finding.id: finding for finding in review.findings}
    order = "\n".join(f"{number}. {finding_line(by_id[id_])}" for number, id_ in enumerate(review.fix_order, 1))
    disputes = "\n".join(f"- {finding_line(f)}: {inline(f.contradiction)}" for f in review.findings if f.contradiction)
    sections = [order and f"## Fix order\n\n{order}", disputes and f"## Contradictions\n\n{disputes}"]
    return paragraphs(f"# Judged by {inline(seat.reviewer)}", prose(seat.summary), *sections) + "\n"
