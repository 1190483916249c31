"""Makes the Review."""

from collections.abc import Sequence

from msgspec import Struct

from crosscheck.engine.conclusion import stamped
from crosscheck.engine.run import Run
from crosscheck.reviews.finding import Finding
from crosscheck.reviews.judging.hearing import Hearing
from crosscheck.reviews.output.run_folder import RunFolder
from crosscheck.reviews.result import Coverage, Review, Seat
from crosscheck.reviews.verdict import plain_summary, verdict_of


class Label(Struct, frozen=True):
    kind: str
    target: str


def compose(
    run: Run,
    label: Label,
    folder: RunFolder,
    hearing: Hearing,
    seats: list[Seat],
    coverage: Coverage,
    earlier_order: Sequence[str] = (),
) -> Review:
    pairs = hearing.ranked()
    findings: list[Finding] = [finding for _, finding in pairs]
    review = Review(
        run_id=run.id,
        run_dir=str(folder.path),
        kind=label.kind,
        target=label.target,
        verdict=verdict_of(findings, seats, coverage),
        partial=any(seat.failed for seat in seats),
        summary=plain_summary(findings, seats, coverage),
        findings=findings,
        fix_order=hearing.fix_order(pairs, earlier_order),
        reviews=seats,
        examiners=hearing.examiners,
        judges=hearing.judges,
        provers=hearing.provers,
        coverage=coverage,
    )
    return stamped(run, review)
