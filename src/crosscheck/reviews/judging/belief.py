"""How much a group's reports say for it, before anyone has cross-examined it."""

import math
from collections.abc import Mapping

from msgspec import Struct

from crosscheck.reviews.finding import Group, Report
from crosscheck.reviews.merging.terms import harms_named

NEUTRAL_WEIGHT = 0.5
_MAX_TILT = 1.5
"""Small enough that, among reviewers of neutral weight, two voices always outweigh one."""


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
    weights: dict[str, float] = {}
    for report in group.reports:
        weights[report.voice] = max(weights.get(report.voice, 0.0), _weight(report, electorate))
    return 1 - math.prod(1 - weight for weight in sorted(weights.values()))


def _weight(report: Report, electorate: Electorate) -> float:
    """The reviewer's weight, raised if it is sparing with its reports and if this one says what goes wrong."""
    counts = electorate.reports_by_voice
    usual = sum(counts.values()) / max(len(counts), 1)
    own = counts.get(report.voice, usual)
    sparing = (usual - own) / (usual + own or 1)
    concrete = min(harms_named(report.claim), 2) - 1
    weight = electorate.weights.get(report.reviewer, NEUTRAL_WEIGHT)
    odds = math.pow(_MAX_TILT, (sparing + concrete) / 2)
    return weight * odds / (weight * odds + 1 - weight)
