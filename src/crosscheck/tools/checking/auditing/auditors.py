"""Who grades a text: someone in play who did not write it, by any route."""

from collections.abc import Sequence
from typing import Literal

from crosscheck.backends.panelist import Panelist
from crosscheck.engine.panel import refuse_unrecognised, strongest_first
from crosscheck.engine.router import rank
from crosscheck.engine.run import Run
from crosscheck.engine.seating import another_voice, seat_moderator, seat_named, seat_panel
from crosscheck.engine.tiers import cheapest
from crosscheck.errors import CrosscheckError, ErrorCode
from crosscheck.settings.model import provider_of

Mode = Literal["single", "coalesced", "coalesced_self"]

_VENDOR_OF_MAKER = {"google": "gemini", "x-ai": "xai", "mistralai": "mistral"}


def authorship(run: Run, named: Sequence[str], recorded: Sequence[str]) -> set[str]:
    """All that the producers answer to. A misspelt one is refused, or it would be free to grade itself."""
    named = [name.partition("#")[0] for name in named]  # a second seat
    refuse_unrecognised(run, [name for name in named if provider_of(name) not in run.backends])
    found = set[str]()
    for name in (*named, *recorded):
        if backend := run.backends.get(provider_of(name)):
            model = name.partition(":")[2].strip() or run.settings.models.get(backend.name)
            found |= _identity(Panelist(name, backend, model or next(iter(backend.models), None)))
    return found


async def seat_judges(
    run: Run, barred: set[str], *, auditor: str | None, cheap: bool, coalesce: bool, most: int
) -> tuple[Mode, list[Panelist]]:
    named = [await seat_named(run, auditor)] if auditor else []
    if named and _identity(named[0]) & barred:
        raise CrosscheckError(
            ErrorCode.AUDIT_NO_AUDITOR,
            f"{named[0].name} produced this text, or is another route to a model that did.",
            "Name another auditor, or set allow_self_audit.",
        )
    if named and not coalesce:
        return "single", named
    panel = await seat_panel(run)
    others = [each for each in panel if not _identity(each) & barred]
    if others and not coalesce:
        return "single", [await (cheapest(run, "med", others) if cheap else _moderator(run, others))]
    is_self_audit = not others and not named
    if is_self_audit:
        run.warn("Every provider here helped to produce the text, so this audit is not independent.")
    ranked = (await rank(run, panel if is_self_audit else others, "audit")).panelists
    judges = [*named, *(each for each in ranked if each.name not in (first.name for first in named))]
    if coalesce and len(judges) == 1 < most:
        judges.append(another_voice(run, judges[0]))
    return "coalesced_self" if is_self_audit else "coalesced", judges[:most]


async def _moderator(run: Run, eligible: Sequence[Panelist]) -> Panelist:
    if provider_of(run.settings.moderator or "") in (each.backend.name for each in eligible):
        return await seat_moderator(run, eligible, None)
    return strongest_first(run, eligible)[0]


def _identity(panelist: Panelist) -> set[str]:
    """Its provider, its vendor, its model, and the maker in a model written `maker/model`."""
    maker = (panelist.model or "").rpartition("/")[0].lower()
    return {panelist.backend.name, panelist.vendor, panelist.voice, _VENDOR_OF_MAKER.get(maker, maker)} - {""}
