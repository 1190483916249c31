"""What a repository remembers of its reviews: findings, decisions, reviewers' weights and where each scope left off."""

import contextlib
import sqlite3
import time
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from crosscheck.engine.run import Run
from crosscheck.reviews.finding import OWN_NAME, Finding, Group, Severity, Verification
from crosscheck.reviews.history import dismissals
from crosscheck.reviews.history.recognise import Match, recognise
from crosscheck.reviews.result import Review
from crosscheck.reviews.subjects.ground import Grounder
from crosscheck.store import findings, scoreboard
from crosscheck.store.database import tolerating_failure


class Memory:
    """With no database or outside a repository, it knows only the shared dismissals."""

    def __init__(self, run: Run, database: sqlite3.Connection | None, shared: Sequence[dismissals.Dismissal]) -> None:
        self._run = run
        self.database = database
        self._repo = str(run.root) if run.settings.storage.db_path else ""
        self._shared = [each.as_finding() for each in shared]

    @classmethod
    async def of(cls, run: Run, shared_file: bytes | None = None) -> "Memory":
        database = await run.storage.database(of_repository=True) if run.root else None
        return cls(run, database, dismissals.parse(shared_file) if shared_file else [])

    def stored(self) -> list[findings.StoredFinding]:
        return findings.all_findings(self.database, self._repo) if self.database else []

    def latest_run(self) -> str | None:
        return findings.latest_run(self.database, self._repo) if self.database else None

    def records(self) -> list[scoreboard.TrackRecord]:
        return scoreboard.records(self.database) if self.database else []

    def weights(self) -> dict[str, float]:
        with tolerating_failure(self._run.warn):
            return {record.provider: record.weight for record in self.records()}
        return {}

    def identify(self, groups: list[Group], grounder: Grounder) -> tuple[list[Group], set[str]]:
        """The groups with the ids and decisions of those seen before, and every id that is spoken for."""
        known = {each.id: each for each in self._shared}
        with tolerating_failure(self._run.warn):
            for row in self.stored() if groups else ():
                if row.decision or row.id not in known:  # the user's own decision outranks a teammate's
                    finding = read_finding(row.as_decided or row.finding)
                    known[row.id] = finding if row.decision else replace(finding, decision=None)
        decided = [finding for finding in known.values() if finding.decision]
        decisions = recognise(groups, decided, grounder, by_words_only={finding.id for finding in decided})
        # A group keeps the id of the review before, unless it turns out to be something that was decided on.
        ids = [decisions[n].earlier.id if n in decisions else group.id for n, group in enumerate(groups)]
        claimed = {match.earlier.id for match in decisions.values()}
        ids = [None if id_ in claimed and n not in decisions else id_ for n, id_ in enumerate(ids)]
        nameless, taken = [n for n, id_ in enumerate(ids) if id_ is None], set(ids)
        free = [finding for id_, finding in known.items() if id_ not in taken and not finding.decision]
        for position, match in recognise([groups[n] for n in nameless], free, grounder).items():
            ids[nameless[position]] = match.earlier.id
        identified = []
        for number, group in enumerate(groups):
            group = replace(group, id=ids[number], decision=None, reason="")
            if number in decisions and _still_holds(decisions[number], group):
                earlier = decisions[number].earlier
                group = replace(group, decision=earlier.decision, reason=earlier.reason)
            identified.append(group)
        return identified, set(known)

    def remember(self, review: Review) -> None:
        found = {each.id: msgspec.json.encode(each) for each in [*review.findings, *review.fixed]}
        if self.database:
            with tolerating_failure(self._run.warn):
                findings.save_findings(self.database, self._repo, review.run_id, time.time(), found)
                for each in review.findings:
                    if each.verification is Verification.REPRODUCED and not each.decision:
                        self._record_outcome(each, won=True)

    def record_decision(self, finding: Finding) -> None:
        """It also counts for or against everyone who raised the finding."""
        assert self.database and finding.decision
        with self.database:
            self.database.execute("BEGIN IMMEDIATE")
            findings.decide(self.database, self._repo, finding.id, finding.decision, msgspec.json.encode(finding))
            self._record_outcome(finding, won=finding.decision == "accepted")

    def _record_outcome(self, finding: Finding, *, won: bool) -> None:
        """A finding counts once, so the user's decision replaces a reproduction."""
        assert self.database
        reviewers = set(finding.raisers) - {OWN_NAME}
        scoreboard.record_outcome(self.database, f"finding {self._repo} {finding.id}", reviewers, won, time.time())

    def memo(self, key: str) -> bytes | None:
        with contextlib.suppress(sqlite3.Error):  # without it, everything is simply reviewed again
            return findings.get_memo(self.database, self._repo, key) if self.database else None
        return None

    def keep_memo(self, key: str, memo: bytes) -> None:
        if self.database:
            with tolerating_failure(self._run.warn):
                findings.put_memo(self.database, self._repo, key, time.time(), memo)


def read_finding(stored: bytes) -> Finding:
    return msgspec.json.decode(stored, type=Finding)


def _still_holds(match: Match, group: Group) -> bool:
    """A decision lapses when its code changes. It stretches to one step more of severity, short of critical."""
    was, now = match.earlier.severity, group.severity
    return match.same_code and (was.reaches(now) or (was.rank - now.rank == 1 and now is not Severity.CRITICAL))
