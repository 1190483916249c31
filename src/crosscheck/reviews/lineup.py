"""Who takes part in a review."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from crosscheck.backends.panelist import Panelist
from crosscheck.backends.reply import FailureKind
from crosscheck.engine.panel import (
    Wish,
    choose_for_role,
    refuse_unrecognised,
    require_members,
    resolve,
    strongest_first,
    warn_of_left_out,
    wish_of,
)
from crosscheck.engine.run import Run
from crosscheck.reviews.result import Seat


class Lineup(Struct, frozen=True):
    reviewers: list[Panelist] = []
    absent: list[Seat] = []
    """Named by the caller and not usable. They count as failed, and nobody takes their place."""
    judge: Panelist | None = None
    """Set only when one was named."""

    @property
    def everyone(self) -> list[Panelist]:
        return [*self.reviewers, *([self.judge] if self.judge else [])]


def able_to_answer(run: Run, panel: Sequence[Panelist]) -> list[Panelist]:
    """Those who take a prompt, strongest first."""
    return [each for each in strongest_first(run, panel) if each.backend.traits.takes_prompt]


def reviewers_wish(run: Run, role: str | None = "code") -> Wish:
    settings = run.settings
    holder = getattr(settings.roles, role) if role else None
    wish = wish_of(run, settings.review.default_reviewers, [holder] if holder else [])
    return replace(wish, diff_only=True, models=settings.review.models, effort=settings.review.effort)


async def choose_lineup(run: Run, wish: Wish, judge: str | None, *, judging: bool) -> Lineup:
    panel = await resolve(run, wish)
    if wish.from_caller:
        refuse_unrecognised(run, panel.unrecognised)
    await require_members(run, panel)
    absent = [
        Seat(reviewer=name, status="unavailable", error=reason, failure=FailureKind.UNAVAILABLE)
        for name, reason in panel.left_out.items()
        if wish.from_caller
    ]
    if not wish.from_caller:
        warn_of_left_out(run, panel)
    return Lineup(panel.members, absent, await choose_judge(run, wish, panel.members, judge) if judging else None)


async def choose_judge(run: Run, wish: Wish, panel: Sequence[Panelist], named: str | None) -> Panelist | None:
    return await choose_for_role(run, wish, panel, named, run.settings.review.judge or run.settings.moderator)
