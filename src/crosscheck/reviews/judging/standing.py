"""How far a finding is to be believed. Pure functions of who said what, and of what crosscheck could check."""

import hashlib
import itertools
from collections import Counter
from collections.abc import Mapping, Sequence, Set

import msgspec
from msgspec import structs

from crosscheck.reviews.finding import (
    Finding,
    Group,
    Proof,
    Report,
    Severity,
    Source,
    Stance,
    Status,
    Verification,
    fingerprint,
)
from crosscheck.reviews.judging.belief import Electorate, is_agreed, support

_VERIFICATION_WEIGHT = {Verification.GROUNDED: 1.0, Verification.OUT_OF_SCOPE: 0.6, Verification.UNVERIFIED: 0.4}
_UNCHECKED_WEIGHT = 0.8
_STATUS_WEIGHT = {"contested": 0.5, "rejected": 0.1, "dismissed": 0.0}


def status_of(group: Group, electorate: Electorate) -> Status:
    if group.decision == "dismissed":
        return "dismissed"
    if group.established or group.decision == "accepted":
        return "confirmed"
    refuters, upholders = _voices(group, Stance.REFUTED), _voices(group, Stance.UPHELD)
    if refuters:
        weighty = group.severity.reaches(Severity.HIGH) or len(group.voices) > 1
        enough_against = group.rejected_by and (not weighty or len(refuters | {group.rejected_by}) > 1)
        return "rejected" if enough_against and not upholders else "contested"
    return "confirmed" if is_agreed(group, electorate) or upholders else "unconfirmed"


def is_open(group: Group, status: Status) -> bool:
    if status in ("rejected", "dismissed"):
        return False
    if group.decision or any(each.verification is Verification.GROUNDED or not each.checked for each in group.reports):
        return True
    return len({report.voice for report in group.reports if report.verification is Verification.UNVERIFIED}) > 1


def score_of(group: Group, status: Status, electorate: Electorate, *, reproduced: bool = False) -> float:
    """A cross-examiner who upholds it halves the remaining doubt, and a reproduction leaves an eighth."""
    doubt = 0.0 if group.established else (1 - support(group, electorate)) / 2 ** len(_voices(group, Stance.UPHELD))
    checked = _VERIFICATION_WEIGHT[group.lead.verification] if group.lead.checked else _UNCHECKED_WEIGHT
    if reproduced:
        doubt, checked = doubt / 8, 1.0
    return round((1 - doubt) * checked * _STATUS_WEIGHT.get(status, 1.0), 4)


def ranked(
    groups: Sequence[Group], electorate: Electorate, known_ids: Set[str] = frozenset(), proofs: Mapping[str, Proof] = {}
) -> list[tuple[Group, Finding]]:
    """Each group with its finding: open ones first, then worst first, then most believable first."""
    pairs = [
        (group, _finding(group, id_, electorate, proofs.get(id_)))
        for group, id_ in zip(groups, _ids(groups, known_ids), strict=True)
    ]
    return sorted(pairs, key=lambda pair: _rank(pair[1]))


def _rank(finding: Finding) -> tuple[bool, int, float, str, int, str]:
    return not finding.open, finding.severity.rank, -finding.score, finding.file or "", finding.line or 0, finding.id


def _finding(group: Group, id_: str, electorate: Electorate, proof: Proof | None) -> Finding:
    status = status_of(group, electorate)
    counts = is_open(group, status)
    reproduced = proof is not None and proof.outcome == "reproduced"
    return Finding(
        **structs.asdict(structs.replace(group.lead.claim, severity=group.severity)),
        id=id_,
        status=status,
        verification=Verification.REPRODUCED if reproduced else group.lead.verification,
        open=counts,
        score=score_of(group, status, electorate, reproduced=reproduced),
        sources=[
            Source(each.reviewer, each.index, each.claim.title, each.claim.severity, each.claim.file, each.claim.line)
            for each in group.reports
        ],
        votes=list(group.votes),
        contradiction=group.contradiction,
        code=list(group.lead.code),
        context=list(group.lead.context),
        content=group.lead.content,
        within=group.lead.within,
        since_last=group.since_last if counts else None,
        decision=group.decision,
        reason=group.reason,
        proof=proof,
    )


def _ids(groups: Sequence[Group], known_ids: Set[str]) -> list[str]:
    """A new finding's comes from its place, so that it is the same on a machine that remembers nothing.

    Findings that share a place all add their category, and then their title, so that none takes over another's id.
    """
    taken = {*known_ids, *(group.id for group in groups)}
    ids = {number: group.id for number, group in enumerate(groups) if group.id}
    for detail in itertools.count():
        waiting = {n: _id(group.lead, n, detail) for n, group in enumerate(groups) if n not in ids}
        if not waiting:
            break
        counts = Counter(waiting.values())
        ids |= {number: id_ for number, id_ in waiting.items() if counts[id_] == 1 and id_ not in taken}
        taken |= counts.keys()
    return [ids[number] for number in range(len(groups))]


def _id(lead: Report, number: int, detail: int) -> str:
    claim = lead.claim
    place = [claim.file, lead.within, fingerprint(lead.code[:1]) or claim.quote or claim.title]
    details = [claim.category, claim.title, claim.line, *[number] * detail]
    return hashlib.sha256(msgspec.json.encode([*place, *details[:detail]])).hexdigest()[:6]


def _voices(group: Group, stance: Stance) -> set[str]:
    return {vote.voice for vote in group.votes if vote.vote is stance}
