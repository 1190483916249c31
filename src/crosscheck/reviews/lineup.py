"""Who takes part in a review."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from crosscheck.backends.panelist import Panelist
from crosscheck.backends.reply import FailureKind
from crosscheck.engine.panel import (
    Wish,
    choose_one,
    refuse_unrecognised,
    require_members,
    resolve,
    warn_of_left_out,
    wish_of,
)
from crosscheck.engine.run import Run
from crosscheck.reviews.result import Seat
from crosscheck.settings.model import provider_of


class Lineup(Struct, frozen=True):
    reviewers: list[Panelist] = []
    absent: list[Seat] = []
    """Named by the caller and not usable. They count as failed, and nobody takes their place."""
    judge: Panelist | None = None
    """Set only when one was named."""

    @property
    def everyone(self) -> list[Panelist]:
        return [*self.reviewers, *([self.judge] if self.judge else [])]


def reviewers_wish(
    run: Run, providers: Sequence[str] | None, everyone: bool, exclude: Sequence[str] | None, role: str | None = "code"
) -> Wish:
    settings = run.settings
    holder = getattr(settings.roles, role) if role else None
    wish = wish_of(
        providers, everyone, exclude, settings.review.default_reviewers, [holder] if holder else [], settings.providers
    )
    return replace(wish, diff_only=True, models=settings.review.models, effort=settings.review.effort)


async def choose_lineup(run: Run, wish: Wish, judge: str | None, *, judging: bool) -> Lineup:
    panel = await resolve(run, wish)
    if wish.from_caller:
        refuse_unrecognised(run, panel)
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
    """The caller's judge; else the configured one, unless that would send the code where the caller did not mean to."""
    name = named or run.settings.review.judge or run.settings.moderator
    if name is None:
        return None
    if not named and provider_of(name) in map(provider_of, wish.exclude):
        return None
    if (
        not named
        and name in run.loaded.judges_of_project
        and all(provider_of(name) != each.backend.name for each in panel)
    ):
        run.warn(f"Ignored the project's judge {name}, who is not on this panel; see `crosscheck trust`.")
        return None
    return await choose_one(run, replace(wish, names=[name], from_caller=True, exclude=(), diff_only=False))
