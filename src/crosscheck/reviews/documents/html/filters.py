"""What findings can be filtered by. Only choices that match something are offered."""

from collections import Counter
from typing import get_args

from msgspec import Struct

from crosscheck.reviews.finding import Finding, Severity, SinceLast, Status
from crosscheck.reviews.result import Review

_STATES = ("open", "set_aside", *get_args(Status), "accepted", *get_args(SinceLast))


class Choices(Struct, frozen=True):
    severities: dict[Severity, int]
    states: dict[str, int]
    reviewers: dict[str, int]
    reviewer_keys: dict[str, int]
    """A name can hold any character, so the script knows reviewers by number."""


def states_of(finding: Finding, *, fixed: bool) -> list[str]:
    if fixed:
        return ["fixed"]
    states = "open" if finding.open else "set_aside", finding.status, finding.decision, finding.since_last
    return [state for state in dict.fromkeys(states) if state]


def choices_in(review: Review) -> Choices:
    everything = [*review.findings, *review.fixed]
    severities = Counter(finding.severity for finding in everything)
    states = Counter(state for finding in review.findings for state in states_of(finding, fixed=False))
    states["fixed"] += len(review.fixed)
    raised = Counter(name for finding in everything for name in {source.reviewer for source in finding.sources})
    return Choices(
        severities={severity: severities[severity] for severity in Severity if severities[severity]},
        states={state: states[state] for state in _STATES if states[state]},
        reviewers=dict(sorted(raised.items())),
        reviewer_keys={name: key for key, name in enumerate(sorted(raised))},
    )
