"""How much a group's reports say for it, before anyone has cross-examined it."""

import math
from collections.abc import Mapping

from msgspec import Struct

from crosscheck.reviews.finding import Group

NEUTRAL_WEIGHT = 0.5


class Electorate(Struct, frozen=True):
    """The panel that a group's support is measured against."""

    reports_by_voice: Mapping[str, int]
    """Every independent voice that answered, with how many reports it made, which may be none."""
    weights: Mapping[str, float] = {}
    """By reviewer, from 0 to 1, learned from the user's decisions. One that is missing has the neutral weight."""


def is_agreed(group: Group, electorate: Electorate) -> bool:
    """Whether enough independent models raised it."""
    return len(group.voices) >= max(2, math.ceil(len(electorate.reports_by_voice) / 3))


def support(group: Group, electorate: Electorate) -> float:
    """From 0 to 1. Each voice removes its share of the remaining doubt."""
    weights = {each.voice: electorate.weights.get(each.reviewer, NEUTRAL_WEIGHT) for each in group.reports}
    return 1 - math.prod(1 - weight for weight in weights.values())
