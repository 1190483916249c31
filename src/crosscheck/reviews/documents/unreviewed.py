"""Stands in for a review that could not run, since a missing comment or an empty log would pass for a clean one."""

from crosscheck.backends.reply import Usage
from crosscheck.reviews.result import Coverage, Review


def unreviewed(kind: str, why: str) -> Review:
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
        usage=Usage(),
        warnings=[],
    )
