"""Finds the cheapest model that is good enough, among the providers of a panel: nobody else sees the prompt."""

import math
from collections.abc import Sequence

from crosscheck.backends.panelist import Panelist
from crosscheck.backends.prices import Tier, Tokens
from crosscheck.engine.router import weights
from crosscheck.engine.run import Run

_TYPICAL = Tokens(prompt=1000, completion=256)
# A higher tier is good enough too, and may cost less. At one price, the tier's own model comes first.
_GOOD_ENOUGH = {"high": slice(1), "med": slice(2), "low": slice(None)}


async def cheapest(run: Run, tier: Tier, panel: Sequence[Panelist], *, asked_for: bool = False) -> Panelist:
    """With nobody in the tier, the panel's own cheapest. That is worth a warning if the caller asked for cheap mode."""
    candidates = _in_tier(run, tier, panel)
    if asked_for and tier not in run.prices.tiers:  # or cheap mode would pay for what a subscription does for nothing
        candidates += [each for each in panel if each.backend.traits.kind == "cli" and _price(each) == 0]
    if not candidates and asked_for:
        run.warn(f"No provider here has a known {tier}-tier model, so the panel's own models were used.")
    candidates = candidates or list(panel)
    weight = await weights(run, candidates)
    return min(candidates, key=lambda each: (_price(each), -weight[each.name]))


def _in_tier(run: Run, tier: Tier, panel: Sequence[Panelist]) -> list[Panelist]:
    if (listed := run.prices.tiers.get(tier)) is not None:
        seated = {each.backend.name: each for each in reversed(panel)}
        return [seated[each.provider].with_model(each.model) for each in listed if each.provider in seated]
    return [
        each.with_model(model)
        for each in panel
        if each.has_other_models
        for model in reversed(each.backend.models[_GOOD_ENOUGH[tier]])
    ]


def _price(panelist: Panelist) -> float:
    listing = panelist.backend.listing(panelist.model)
    return math.inf if listing.usd_per_mtok is None else listing.charge(_TYPICAL)
