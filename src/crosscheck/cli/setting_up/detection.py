"""What is on this machine, and who would review."""

import asyncio
from collections.abc import Iterable

from msgspec import Struct

from crosscheck.backends.backend import Probe
from crosscheck.backends.panelist import Panelist
from crosscheck.engine.panel import Panel, resolve, seat
from crosscheck.engine.run import Run
from crosscheck.reviews.lineup import reviewers_wish


class Provider(Struct, frozen=True, kw_only=True):
    name: str
    kind: str
    available: bool
    reason: str | None
    """Why it is not available."""
    version: str | None
    path: str | None
    """A CLI's program, or a local server's address."""
    logged_in: bool | None
    model: str | None
    read_only: bool
    on_default_panel: bool
    note: str | None
    """Why it is available and yet not on the default panel."""


class Detection(Struct, frozen=True, kw_only=True):
    tool: str
    providers: list[Provider]
    default_panel: list[str]
    warnings: list[str]


async def detect(run: Run) -> Detection:
    seats = await probe_afresh(run, run.backends)
    panel = await default_panel(run)
    for name, reason in panel.left_out.items() if reviewers_wish(run).names else ():
        run.warn(f"The settings name {name}, which would be skipped: {reason.rstrip('.')}.")
    return Detection(
        tool=run.tool,
        providers=[_provider(run, panelist, probe, panel) for panelist, probe in seats],
        default_panel=[member.name for member in panel.members],
        warnings=run.warnings,
    )


async def probe_afresh(run: Run, names: Iterable[str]) -> list[tuple[Panelist, Probe]]:
    """Each with the model that it would review with."""
    wish = reviewers_wish(run)
    return await asyncio.gather(*(seat(run, name, wish, thorough=True) for name in names))


async def default_panel(run: Run) -> Panel:
    return await resolve(run, reviewers_wish(run))


def why_unusable(run: Run, panelist: Panelist, probe: Probe) -> str | None:
    return probe.problem or (None if run.allows(panelist.backend.name) else "not on provider_allowlist")


def _provider(run: Run, panelist: Panelist, probe: Probe, panel: Panel) -> Provider:
    member = next((member for member in panel.members if member.backend is panelist.backend), None)
    reason = None if member else why_unusable(run, panelist, probe)
    return Provider(
        name=panelist.name,
        kind=panelist.backend.traits.kind,
        available=reason is None,
        reason=reason,
        version=probe.version,
        path=probe.path,
        logged_in=probe.logged_in,
        model=(member or panelist).model,
        read_only=panelist.backend.traits.read_only,
        on_default_panel=member is not None,
        note=None if member or reason else _why_left_off(run, panelist, probe, panel),
    )


def _why_left_off(run: Run, panelist: Panelist, probe: Probe, panel: Panel) -> str:
    traits = panelist.backend.traits
    if not traits.read_only:
        return "runs only when named, since it cannot be kept read-only"
    if traits.joins == "named" or probe.logged_in is False:
        return "runs only when named"
    if reviewers_wish(run).names:
        return "your settings choose others"
    if traits.joins == "last-resort":
        return "joins when named, under --all, or when nothing else is there"
    if traits.is_host:
        return "left off, since it is the one asking"
    covering = [member.name for member in panel.members if member.backend.traits.vendor == panelist.name]
    return f"stands in for {covering[0]}" if covering else "joins when named, or under --all"
