"""Sums up a panelist's replies as one line of the result."""

from collections.abc import Sequence
from typing import Any

from crosscheck.backends.panelist import Panelist
from crosscheck.backends.reply import FailureKind, Reply, total_usage
from crosscheck.engine.secrets import mask
from crosscheck.reviews.result import Seat, SeatStatus

_EXCERPT_CHARACTERS = 1500
_STATUS_BY_FAILURE: dict[FailureKind, SeatStatus] = {
    FailureKind.TIMEOUT: "timed_out",
    FailureKind.INVALID_OUTPUT: "invalid_output",
    FailureKind.EMPTY: "invalid_output",
    FailureKind.UNAVAILABLE: "unavailable",
}


def seat_of(panelist: Panelist, replies: Sequence[Reply[Any]]) -> Seat:
    """The replies were asked for at the same time. One failure among them fails the seat."""
    failures = [reply.failure for reply in replies if reply.failure]
    share = f"{len(failures)} of {len(replies)} parts: " if len(replies) > 1 else ""
    served = next((reply for reply in replies if reply.model_source not in ("pinned", "unknown")), None)
    elapsed = max((reply.usage.wall_ms for reply in replies), default=0)
    history = [attempt for reply in replies for attempt in reply.history]
    failed = [attempt for attempt in history if attempt.failure] if failures else []
    return Seat(
        reviewer=panelist.name,
        status=_STATUS_BY_FAILURE.get(failures[0].kind, "failed") if failures else "success",
        error=share + failures[0].message if failures else None,
        failure=failures[0].kind if failures else None,
        model=served.model if served else panelist.model,
        model_source=served.model_source if served else "pinned" if panelist.model else "unknown",
        evidence_class=panelist.backend.traits.evidence_class,
        attempts=sum(reply.attempts for reply in replies),
        elapsed_ms=elapsed,
        usage=total_usage((reply.usage for reply in replies), elapsed),
        validation_errors=[
            each.failure.message for each in history if each.failure and each.failure.error_kind == "parse"
        ],
        warnings=list(dict.fromkeys(warning for each in history for warning in each.warnings)),
        stderr_excerpt=mask(failed[-1].log("stderr").decode(errors="replace"))[-_EXCERPT_CHARACTERS:].strip()
        if failed
        else "",
    )
