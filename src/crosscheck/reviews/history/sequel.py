"""A second review of the same scope: what is carried over, and what has become of the earlier findings."""

import hashlib
from collections.abc import Mapping, Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from crosscheck.reviews.briefing.commission import Commission
from crosscheck.reviews.finding import Finding, Group, Report, Stance, Verification
from crosscheck.reviews.history.recognise import recognise
from crosscheck.reviews.lineup import Lineup
from crosscheck.reviews.merging.merge import best_first
from crosscheck.reviews.result import Requirement, Seat
from crosscheck.reviews.subjects.ground import Grounder
from crosscheck.version import VERSION


class Earlier(Struct, frozen=True):
    group: Group
    finding: Finding
    surroundings: str
    """A digest of the function around it, when a reviewer last stood by it."""


class Memo(Struct, frozen=True):
    """Where a review left off. It is only ever a shortcut: one that cannot be read means starting afresh."""

    covered: dict[str, dict[str, str]] = {}
    """For each reviewer, the digest of each file that it has reviewed whole."""
    seats: dict[str, Seat] = {}
    findings: list[Earlier] = []
    fix_order: list[str] = []
    requirements: list[Requirement] = []
    heard: bool = False
    """Cross-examination and judging ran to their end."""


def memo_key(commission: Commission, lineup: Lineup, *, judging: bool) -> str | None:
    """Reviews with the same key follow on from each other."""
    if commission.opened.series is None or not lineup.reviewers:
        return None
    brief = commission.brief
    intent = [each.text for each in brief.background if each.name == "intent"]
    seats = [(each.name, each.model, each.effort, each.backend.identity) for each in lineup.everyone]
    same = [VERSION, commission.opened.series, brief.system, intent, judging, seats]
    return hashlib.sha256(msgspec.json.encode(same)).hexdigest()


def read_memo(stored: bytes | None) -> Memo | None:
    try:
        return msgspec.json.decode(stored, type=Memo) if stored else None
    except msgspec.MsgspecError:
        return None


class Answers(Struct, frozen=True):
    """What this run has learned that bears on earlier findings."""

    still_there: Mapping[str, list[bool | None]]
    """By finding id, from each reviewer who was asked and replied: yes, no, or nothing."""
    unreviewed: set[str]
    """Files of the change that nobody has reviewed as they are now."""


class Sequel(Struct, frozen=True):
    groups: list[Group]
    fixed: list[Finding]
    surroundings: dict[str, str]
    """For the findings that nobody has looked at again, the digest that they keep."""
    settled: bool
    """Nothing here is new to the judge."""


class _Whereabouts(Struct, frozen=True):
    """What the edits since have done to an earlier finding's code."""

    now: Report | None
    gone: bool
    touched: bool
    """Its lines or the function around them have changed."""
    reverted: bool
    """Its file is no longer part of the change."""


def reconcile(fresh: list[Group], memo: Memo, answers: Answers, grounder: Grounder) -> Sequel:
    """Every earlier open finding is either still there or listed as fixed. Silence alone never fixes one."""
    explicit = {id_ for id_, said in answers.still_there.items() if any(each is not None for each in said)}
    matches = recognise(fresh, [each.finding for each in memo.findings], grounder, by_words_only=explicit)
    again = {match.earlier.id: fresh[number] for number, match in matches.items()}
    groups = [replace(group, since_last="new") for number, group in enumerate(fresh) if number not in matches]
    settled = memo.heard and not groups
    fixed, surroundings = [], {}
    for earlier in memo.findings:
        finding, raised_again = earlier.finding, again.get(earlier.finding.id)
        code = _whereabouts(earlier, memo, grounder)
        if raised_again and code.gone and _only_echoes(raised_again, finding):
            raised_again = None
        if raised_again is None and _is_over(earlier, code, answers):
            if finding.open:
                fixed.append(replace(finding, open=False, since_last="fixed"))
            continue
        group = _carried(earlier, raised_again, code.now, grounder, touched=code.touched)
        if raised_again is None and not answers.still_there.get(finding.id):
            surroundings[finding.id] = earlier.surroundings
        settled &= group.votes == earlier.group.votes and group.voices == earlier.group.voices
        groups.append(group)
    return Sequel(_renumbered(groups, fresh), fixed, surroundings, settled)


def _whereabouts(earlier: Earlier, memo: Memo, grounder: Grounder) -> _Whereabouts:
    finding = earlier.finding
    now = grounder.find_again(finding)
    gone = bool(finding.code) and now is None
    touched = gone or (now is not None and grounder.surroundings(now) != earlier.surroundings)
    was_in_change = any(finding.file in files for files in memo.covered.values())
    reverted = was_in_change and (now.claim.file if now else finding.file) not in grounder.subject.files
    return _Whereabouts(now, gone, touched, reverted)


def _is_over(earlier: Earlier, code: _Whereabouts, answers: Answers) -> bool:
    finding = earlier.finding
    if earlier.group.established or (all(each.derived for each in earlier.group.reports) and not answers.unreviewed):
        return True  # it would have been worked out again if it were still so
    said = answers.still_there.get(finding.id, [])
    if finding.file in answers.unreviewed or True in said:
        return False
    if finding.open and not (code.gone or code.reverted):
        # With its function as it was, the fix would have to be elsewhere, and everyone asked must say so.
        return bool(said) and (code.touched or None not in said)
    return code.touched or code.reverted


def _only_echoes(group: Group, earlier: Finding) -> bool:
    """Reports that repeat a quote which has since left the code say nothing about the code as it is."""
    was_removed = all(line.mark == "-" for line in earlier.code)
    return (
        all(
            report.checked and (not report.code or (not was_removed and all(line.mark == "-" for line in report.code)))
            for report in group.reports
            if not report.established
        )
        and not group.established
    )


def _carried(
    earlier: Earlier, raised_again: Group | None, now: Report | None, grounder: Grounder, *, touched: bool
) -> Group:
    fresh = raised_again.reports if raised_again else ()
    replaced = {report.reviewer for report in fresh}
    kept = [
        _moved(report, earlier, now, grounder) for report in earlier.group.reports if report.reviewer not in replaced
    ]
    # Testimony was about the code as it stood, and a refutation lasts only as long as the line that it rests on.
    stands = not touched and all(
        grounder.file_quoted(vote.quote, vote.file) for vote in earlier.group.votes if vote.vote is Stance.REFUTED
    )
    return replace(
        earlier.group if stands else Group(()),
        reports=best_first([*fresh, *kept]) if fresh else tuple(kept),
        id=earlier.finding.id,
        since_last="still_open" if earlier.finding.open else "new",
    )


def _moved(report: Report, earlier: Earlier, now: Report | None, grounder: Grounder) -> Report:
    if now is None:
        # Its quote has gone and nobody has said that the problem has, so it must not drop out as unverified.
        lost = bool(earlier.finding.code) and earlier.finding.open
        return replace(report, verification=Verification.UNVERIFIED, checked=False) if lost else report
    if report.claim.file != earlier.finding.file:
        return report
    line = report.claim.line and report.claim.line + (now.claim.line or 0) - (earlier.finding.line or 0)
    moved = replace(report, claim=replace(report.claim, file=now.claim.file, line=line))
    regrounded = grounder.ground(moved)
    # The change may have shrunk around it, which does not make it any less of a defect.
    return replace(regrounded, verification=report.verification, checked=report.checked)


def _renumbered(groups: list[Group], fresh: Sequence[Group]) -> list[Group]:
    """Carried reports are counted after this run's, so that a reviewer's index names one report."""
    own = {id(report) for group in fresh for report in group.reports}
    counts: dict[str, int] = {}
    for report in (report for group in fresh for report in group.reports):
        counts[report.reviewer] = max(counts.get(report.reviewer, 0), report.index + 1)
    carried = sorted((each for group in groups for each in group.reports if id(each) not in own), key=lambda r: r.key)
    renumbered = {}
    for report in carried:
        renumbered[id(report)] = replace(report, index=counts.get(report.reviewer, 0))
        counts[report.reviewer] = counts.get(report.reviewer, 0) + 1
    return [replace(group, reports=tuple(renumbered.get(id(each), each) for each in group.reports)) for group in groups]
