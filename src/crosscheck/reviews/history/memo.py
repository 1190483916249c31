"""Where a review left off. It is only ever a shortcut: a memo that cannot be read means starting afresh."""

import hashlib
from collections.abc import Iterable

import msgspec
from msgspec import Struct

from crosscheck.reviews.briefing.commission import Commission
from crosscheck.reviews.finding import Finding, Group, Proof, Report
from crosscheck.reviews.lineup import Lineup
from crosscheck.reviews.result import Requirement, Seat
from crosscheck.version import VERSION


class Earlier(Struct, frozen=True):
    group: Group
    finding: Finding


class Memo(Struct, frozen=True):
    covered: dict[str, dict[str, str]] = {}
    """For each reviewer, the digest of each file that it has reviewed whole."""
    seats: dict[str, Seat] = {}
    findings: list[Earlier] = []
    fix_order: list[str] = []
    requirements: list[Requirement] = []
    heard: bool = False
    """Cross-examination and judging ran to their end."""
    proved_on: str = ""
    """The digest of the snapshot on which findings were reproduced, if any were."""

    def proofs_on(self, digest: str) -> dict[str, Proof]:
        """A script can depend on any file, so a proof lasts only while none has changed."""
        findings = (each.finding for each in self.findings if digest == self.proved_on)
        return {each.id: each.proof for each in findings if each.proof and each.proof.outcome == "reproduced"}

    def files_gone(self, under_review: Iterable[str]) -> set[str]:
        return set[str]().union(*self.covered.values()).difference(under_review)

    def open_reports(self, reviewer: str) -> dict[str, Report]:
        """By finding id, in the reviewer's own words: shown another's, it would no longer be independent."""
        return {
            each.finding.id: report
            for each in self.findings
            if each.finding.open
            for report in reversed(each.group.reports)
            if report.reviewer == reviewer and not (report.requirement or report.established)
        }


def memo_key(commission: Commission, lineup: Lineup, *, judging: bool) -> str | None:
    """Reviews with the same key follow on from each other."""
    if commission.opened.series is None or not lineup.reviewers:
        return None
    brief = commission.brief
    intent = [each.text for each in brief.background if each.name == "intent"]
    seats = [(each.name, each.model, each.effort, each.backend.identity) for each in lineup.everyone]
    plan = commission.plan.file.path if commission.plan else None
    same = [VERSION, commission.opened.series, brief.system, intent, plan, judging, seats]
    return hashlib.sha256(msgspec.json.encode(same)).hexdigest()


def read_memo(stored: bytes | None) -> Memo | None:
    try:
        return msgspec.json.decode(stored, type=Memo) if stored else None
    except msgspec.MsgspecError:
        return None
