"""How far a finding is to be believed. Pure functions of who said what, and of what crosscheck could check."""

import hashlib
from collections.abc import Sequence

from msgspec import structs

from crosscheck.reviews.belief import Electorate, is_agreed, support
from crosscheck.reviews.finding import Finding, Group, Severity, Source, Stance, Status, Verification

_VERIFICATION_WEIGHT = {Verification.GROUNDED: 1.0, Verification.OUT_OF_SCOPE: 0.6, Verification.UNVERIFIED: 0.4}
_UNCHECKED_WEIGHT = 0.8
_STATUS_WEIGHT = {"contested": 0.5, "rejected": 0.1, "dismissed": 0.0}


def status_of(group: Group, electorate: Electorate) -> Status:
    if group.established:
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
    if any(report.verification is Verification.GROUNDED or not report.checked for report in group.reports):
        return True
    return len({report.voice for report in group.reports if report.verification is Verification.UNVERIFIED}) > 1


def score_of(group: Group, status: Status, electorate: Electorate) -> float:
    """A cross-examiner who upholds it halves the remaining doubt."""
    doubt = 0.0 if group.established else (1 - support(group, electorate)) / 2 ** len(_voices(group, Stance.UPHELD))
    checked = _VERIFICATION_WEIGHT[group.lead.verification] if group.lead.checked else _UNCHECKED_WEIGHT
    return round((1 - doubt) * checked * _STATUS_WEIGHT.get(status, 1.0), 4)


def ranked(groups: Sequence[Group], electorate: Electorate) -> list[tuple[Group, Finding]]:
    """Each group with its finding: open ones first, then worst first, then most believable first."""
    pairs = [(group, _finding(group, id_, electorate)) for group, id_ in zip(groups, _ids(groups), strict=True)]
    return sorted(pairs, key=lambda pair: _rank(pair[1]))


def _rank(finding: Finding) -> tuple[bool, int, float, str, int, str]:
    return not finding.open, finding.severity.rank, -finding.score, finding.file or "", finding.line or 0, finding.id


def _finding(group: Group, id_: str, electorate: Electorate) -> Finding:
    status = status_of(group, electorate)
    return Finding(
        **structs.asdict(structs.replace(group.lead.claim, severity=group.severity)),
        id=id_,
        status=status,
        verification=group.lead.verification,
        open=is_open(group, status),
        score=score_of(group, status, electorate),
        sources=[
            Source(each.reviewer, each.index, each.claim.title, each.claim.severity, each.claim.file, each.claim.line)
            for each in group.reports
        ],
        votes=list(group.votes),
        contradiction=group.contradiction,
        code=list(group.lead.code),
    )


def _ids(groups: Sequence[Group]) -> list[str]:
    """From the file and the quoted code, so that neither moving the code nor rewording the finding changes it."""
    ids: dict[str, None] = {}
    for group in groups:
        lead = group.lead
        anchor = lead.code[0].text if lead.code else lead.claim.quote or lead.claim.title
        digest = hashlib.sha256(f"{lead.claim.file}\0{''.join(anchor.split())}".encode())
        if digest.hexdigest()[:6] in ids:
            digest.update(f"{lead.claim.category}\0{lead.claim.title}\0{lead.claim.line}".encode())
        while digest.hexdigest()[:6] in ids:
            digest.update(b"+")
        ids[digest.hexdigest()[:6]] = None
    return list(ids)


def _voices(group: Group, stance: Stance) -> set[str]:
    return {vote.voice for vote in group.votes if vote.vote is stance}
