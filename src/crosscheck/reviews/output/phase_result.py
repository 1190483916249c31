"""What a phase review adds to its result: REVIEWS.md, and the count that a planner loops on."""

import re
import time

from msgspec.structs import replace

from crosscheck.clock import timestamp
from crosscheck.engine.run import Run
from crosscheck.errors import CrosscheckError
from crosscheck.reviews.briefing.phase import Phase
from crosscheck.reviews.documents.phase_reviews import Header, phase_reviews
from crosscheck.reviews.finding import Severity
from crosscheck.reviews.result import CycleSummary, Review
from crosscheck.system.files import confine, write_atomically

# A block that has lost its end is kept to the end of the file, rather than thrown away.
_PLANNERS_BLOCK = re.compile(
    rb"<!-- *([^\s:<>]+):plan-revision-conflicts:begin *-->.*?(?:<!-- *\1:plan-revision-conflicts:end *-->|\Z)",
    re.DOTALL,
)


def conclude_phase(run: Run, phase: Phase, review: Review) -> Review:
    if not any(seat.status == "success" for seat in review.reviews):
        return review
    lanes = {name: instance.cli for name, instance in run.settings.review.reviewer_instances.items()}
    text = phase_reviews(review, Header(phase.number, timestamp(time.time()), lanes))
    try:
        path = confine(phase.root, str(phase.reviews_file))
        kept = [block[0] for block in _PLANNERS_BLOCK.finditer(path.read_bytes())] if path.exists() else []
        content = b"\n\n".join([text.encode(), *kept])
        write_atomically(path, content if content.endswith(b"\n") else content + b"\n")
    except (OSError, CrosscheckError) as error:
        # The planner would go on from the file that is there, so this must not pass for a finished review.
        return replace(review, verdict="incomplete", summary=f"Cannot write {phase.reviews_file}: {error}")
    open_ = [finding.severity for finding in review.open_findings]
    cycle = CycleSummary(sum(each.reaches(Severity.HIGH) for each in open_), open_.count(Severity.MEDIUM))
    return replace(review, reviews_file=str(path), cycle_summary=None if review.verdict == "incomplete" else cycle)
