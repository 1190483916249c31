"""The `findings` operation: what earlier reviews found, and the user's decisions on it."""

from typing import Annotated, Literal

from msgspec import Meta
from msgspec.structs import replace

from crosscheck.engine.arguments import Arg, Repo
from crosscheck.engine.operation import operation
from crosscheck.engine.result import Result
from crosscheck.engine.run import Run
from crosscheck.errors import invalid_argument, not_found
from crosscheck.reviews.finding import Decision, Finding
from crosscheck.reviews.history import dismissals
from crosscheck.reviews.history.memory import Memory, read_finding
from crosscheck.store.scoreboard import TrackRecord

_DECISIONS: dict[str, Decision] = {"accept": "accepted", "dismiss": "dismissed"}


class FindingList(Result, frozen=True):
    action: str
    findings: list[Finding]
    total: int
    """How many there are, of which `findings` may be only the first."""
    reviewers: list[TrackRecord] = []
    """Each reviewer's weight, from the decisions so far."""
    shared_in: str | None = None


@operation("adds")
async def findings(
    run: Run,
    action: Annotated[Literal["list", "show", "accept", "dismiss"], Arg("What to do.", positional=True)] = "list",
    id: Annotated[str | None, Arg("The finding, for anything but `list`.", positional=True)] = None,
    *,
    reason: Annotated[Annotated[str, Meta(max_length=2000)] | None, Arg("Why.", metavar="TEXT")] = None,
    share: Annotated[bool, Arg("Also record the decision in a file to commit, for teammates and CI.")] = False,
    all: Annotated[bool, Arg("List earlier reviews' findings too, not only the latest one's.")] = False,
    limit: Annotated[Annotated[int, Meta(ge=1)], Arg("List at most this many.", metavar="N")] = 50,
    repo: Repo = None,
) -> FindingList:
    """List, accept or dismiss the findings of earlier reviews.

    A dismissed finding stays dismissed until its code changes. Decisions set how much each reviewer is believed, so
    record only the user's own.
    """
    root = run.require_root()
    if (id is None) != (action == "list") or (action not in _DECISIONS and (share or reason)):
        raise invalid_argument(
            f"Those arguments do not go with `{action}`.",
            "Use `list`, `show ID`, or `accept ID` or `dismiss ID`, which take a reason and can be shared.",
        )
    await run.storage.required_database(of_repository=True)
    memory = await Memory.of(run)
    latest = memory.latest_run()
    rows = [row for row in memory.stored() if (row.id == id.strip().lower() if id else all or row.run_id == latest)]
    if id is not None and not rows:
        message = f"No review of this repository has a finding {id[:40]!r}."
        raise not_found(message, "`crosscheck findings list --all` shows their ids.")
    found, shared_in = [read_finding(row.finding) for row in rows[:limit]], None
    if action in _DECISIONS:
        found = [_decided(found[0], _DECISIONS[action], (reason or "").strip())]
        shared_in = str(dismissals.share(root, found[0])) if share else None
        memory.record_decision(found[0])
    return FindingList(
        action=action,
        findings=found,
        total=len(rows),
        reviewers=memory.records(),
        shared_in=shared_in,
    )


def _decided(finding: Finding, decision: Decision, reason: str) -> Finding:
    accepted = decision == "accepted"
    reason = reason or (finding.reason if finding.decision == decision else "")
    counts = accepted and finding.since_last != "fixed"
    return replace(
        finding, status="confirmed" if accepted else "dismissed", open=counts, decision=decision, reason=reason
    )
