"""Seats the panel and the moderator of an operation that takes `PanelArgs`."""

from collections.abc import Sequence

from msgspec.structs import replace

from crosscheck.backends.panelist import Panelist
from crosscheck.engine.panel import (
    Wish,
    choose_for_role,
    choose_one,
    choose_panel,
    second_seat,
    strongest_first,
    too_few,
    warn_of_left_out,
    wish_of,
)
from crosscheck.engine.router import rank
from crosscheck.engine.run import Run
from crosscheck.errors import ErrorCode


async def seat_panel(run: Run, *, two: bool = False, best: int | None = None) -> list[Panelist]:
    """`two` is for work that needs at least two voices. `best` lets the router pick so many, unless some were named."""
    wish = wish_of(run)
    panel = await choose_panel(run, wish)
    warn_of_left_out(run, panel)
    members = panel.members
    if best and not wish.from_caller:
        members = (await rank(run, members, run.tool)).panelists[: max(best, 1 + two)]
    if not two or len(members) > 1:
        return members
    if wish.from_caller and panel.left_out:
        raise await too_few(run, panel, ErrorCode.TOO_FEW_PROVIDERS, f"{run.tool} needs two models and has only one")
    return [members[0], another_voice(run, members[0])]


def another_voice(run: Run, only: Panelist) -> Panelist:
    run.warn(f"{only.backend.name} takes both seats, so their views are not independent.")
    second = second_seat(only)
    return second if second is not only else replace(only, name=f"{only.name}#2")


async def seat_named(run: Run, name: str, panel: Sequence[Panelist] = ()) -> Panelist:
    """Whoever the caller named for a role, on the panel or not. Nobody else ever takes the role."""
    seated = next((each for each in panel if each.name.lower() == name.strip().lower()), None)
    return seated or await choose_one(run, Wish(names=[name], from_caller=True))


async def seat_moderator(run: Run, panel: Sequence[Panelist], named: str | None) -> Panelist:
    if named:
        return await seat_named(run, named, panel)
    configured = await choose_for_role(run, wish_of(run), panel, None, run.settings.moderator)
    return configured or strongest_first(run, panel)[0]
