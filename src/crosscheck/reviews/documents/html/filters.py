"""What findings can be filtered by. Only choices that match something are offered."""

from collections import Counter
from typing import get_args

from msgspec import Struct

from crosscheck.reviews.documents.html.cards import Pile
from crosscheck.reviews.finding import Finding, Severity, SinceLast, Status, Verification

_STATES = ("open", "set_aside", *get_args(Status), "reproduced", "accepted", *get_args(SinceLast))


class Choices(Struct, frozen=True):
    severities: dict[Severity, int]
    states: dict[str, int]
    reviewers: dict[str, int]
    reviewer_keys: dict[str, int]
    """A name can hold any character, so the script knows reviewers by number."""


def states_of(finding: Finding, pile: Pile) -> list[str]:
    if pile == "fixed":
        return ["fixed"]
    states = "open" if pile == "open" else "set_aside", finding.status, finding.decision, finding.since_last
    proved = "reproduced" if finding.verification is Verification.REPRODUCED else None
    return [state for state in dict.fromkeys([*states, proved]) if state]


def choices_in(piles: dict[Pile, list[Finding]]) -> Choices:
    everything = [finding for findings in piles.values() for finding in findings]
    severities = Counter(finding.severity for finding in everything)
    states = Counter(state for pile in piles for finding in piles[pile] for state in states_of(finding, pile))
    raised = Counter(name for finding in everything for name in finding.raisers)
    return Choices(
        severities={severity: severities[severity] for severity in Severity if severities[severity]},
        states={state: states[state] for state in _STATES if states[state]},
        reviewers=dict(sorted(raised.items())),
        reviewer_keys={name: key for key, name in enumerate(sorted(raised))},
    )
