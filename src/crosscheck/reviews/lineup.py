"""Who takes part in a review."""

from collections.abc import Sequence

from msgspec import Struct

from crosscheck.backends.panelist import Panelist
from crosscheck.backends.reply import FailureKind
from crosscheck.engine.panel import Pins, choose_one, refuse_unrecognised, require_members, resolve
from crosscheck.engine.run import Run
from crosscheck.reviews.result import Seat


class Lineup(Struct, frozen=True):
    reviewers: list[Panelist] = []
    absent: list[Seat] = []
    """Named by the caller and not usable. They count as failed, and nobody takes their place."""
    judge: Panelist | None = None
    """Set only when one was named."""


async def choose_lineup(run: Run, named: Sequence[str], judge: str | None, *, judging: bool) -> Lineup:
    settings = run.settings
    pins = Pins(settings.review.models, settings.review.effort)
    panel = await resolve(run, named or settings.review.default_reviewers or settings.providers, pins)
    if named:
        refuse_unrecognised(run, panel)
    await require_members(run, panel)
    absent = []
    for name, reason in panel.left_out.items():
        if named:
            absent.append(Seat(reviewer=name, status="unavailable", error=reason, failure=FailureKind.UNAVAILABLE))
        else:
            run.warn(f"Skipped {name}: {reason}.")
    judge = judge or settings.review.judge or settings.moderator
    return Lineup(panel.members, absent, await choose_one(run, judge, pins) if judge and judging else None)
