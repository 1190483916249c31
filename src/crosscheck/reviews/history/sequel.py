"""What has become of an earlier review's findings.

Each report is followed by itself, and only its own reviewer can withdraw it. So a reviewer that fails, or is not asked,
fixes nothing.
"""

from collections.abc import Mapping, Sequence, Set

from msgspec import Struct
from msgspec.structs import replace

from crosscheck.reviews.finding import Finding, Group, Report, Stance, Verification
from crosscheck.reviews.history.memo import Earlier, Memo
from crosscheck.reviews.history.recognise import recognise
from crosscheck.reviews.history.tracking import find_again, surroundings
from crosscheck.reviews.judging.standing import is_open
from crosscheck.reviews.merging.merge import best_first
from crosscheck.reviews.subjects.ground import Grounder

# In place of a digest of its surroundings, for a report that has none. Only an explicit answer withdraws such a one.
_NO_CODE, _QUOTE_GONE = "no code", "quote gone"


class Answers(Struct, frozen=True):
    """What this run has learned that bears on earlier findings."""

    still_there: Mapping[tuple[str, str], bool | None]
    """By finding id and reviewer, for each who was asked and replied: yes, no, or nothing."""
    edited: Set[str]
    """Files of the change that differ from when they were last reviewed."""
    unreviewed: Set[str]
    outstanding: Set[str]
    """The plan's requirements that are not known to be implemented."""
    tested: bool
    """The project's tests ran to a result."""


class Sequel(Struct, frozen=True):
    groups: list[Group]
    fixed: list[Finding]
    settled: bool
    """Nothing here is new to the judge."""


def reconcile(fresh: list[Group], memo: Memo, answers: Answers, grounder: Grounder) -> Sequel:
    """Every earlier open finding is either still there or listed as fixed."""
    explicit = {id_ for (id_, _), said in answers.still_there.items() if said is not None}
    findings = [each.finding for each in memo.findings]
    matches = recognise(fresh, findings, grounder, by_words_only=explicit, in_other_files=True)
    again = {match.earlier.id: fresh[number].reports for number, match in matches.items()}
    groups = [replace(group, since_last="new") for number, group in enumerate(fresh) if number not in matches]
    settled, fixed = memo.heard and not groups, []
    follower = _Follower(memo, answers, grounder)
    for earlier in memo.findings:
        group = follower.follow(earlier, again.get(earlier.finding.id, ()))
        if group:
            settled &= group.votes == earlier.group.votes and group.voices <= earlier.group.voices
            groups.append(group)
        elif earlier.finding.open:
            unproved = replace(earlier.finding, verification=earlier.group.lead.verification, proof=None)
            fixed.append(replace(unproved, open=False, since_last="fixed"))
    return Sequel(_renumbered(groups, fresh), fixed, settled)


def with_surroundings(group: Group, grounder: Grounder) -> Group:
    """For the memo: each report that was made in this run notes how its function then stood."""
    reports = (r if r.stood_by else replace(r, stood_by=surroundings(grounder, r) or _NO_CODE) for r in group.reports)
    return replace(group, reports=tuple(reports))


class _Follower:
    def __init__(self, memo: Memo, answers: Answers, grounder: Grounder) -> None:
        self._answers = answers
        self._grounder = grounder
        self._reverted = memo.files_gone(grounder.subject.files)

    def follow(self, earlier: Earlier, raised_again: Sequence[Report]) -> Group | None:
        """The finding as it now stands, or None when it is over."""
        old = [(report, find_again(self._grounder, report)) for report in earlier.group.reports]
        if any(report.code and now is None for report, now in old):
            raised_again = [report for report in raised_again if not _is_echo(report, earlier.finding)]
        kept = [carried for report, now in old if (carried := self._carry(earlier.finding, report, now))]
        # A new report replaces its reviewer's old one, unless it would turn a checked quote into one that is not there.
        grounded = {report.reviewer for report in kept if report.verification is Verification.GROUNDED}
        fresh = [r for r in raised_again if r.verification is Verification.GROUNDED or r.reviewer not in grounded]
        reports = [*fresh, *(report for report in kept if report.reviewer not in {each.reviewer for each in fresh})]
        if not reports or (
            earlier.finding.open and not raised_again and not is_open(Group(tuple(reports)), "confirmed")
        ):
            return None
        return replace(
            earlier.group if self._testimony_stands(earlier.group, *old[0]) else Group(()),
            reports=best_first(reports) if fresh or len(kept) < len(old) else tuple(reports),
            id=earlier.finding.id,
            since_last="still_open" if earlier.finding.open else "new",
        )

    def _carry(self, finding: Finding, report: Report, now: Report | None) -> Report | None:
        answers, file = self._answers, (now or report).claim.file
        if report.established:  # a secret, or with no file a failure of the tests
            would_be_found_again = file not in answers.unreviewed if file else answers.tested
            return None if would_be_found_again else report
        if report.requirement:
            return (now or report) if report.requirement in answers.outstanding else None
        if file in self._reverted and file not in answers.unreviewed:
            return None
        if not finding.open:  # nobody is asked about these, so they last as long as what they quote
            return now if report.code or file in answers.edited else report
        said = answers.still_there.get((finding.id, report.reviewer), "not asked")
        if said is False or (said is None and self._is_touched(report, now)):
            return None
        if now:
            return replace(now, stood_by=surroundings(self._grounder, now)) if said is True else now
        if not report.code:
            return report
        # Its quote has gone and its reviewer has not said that the problem has, so it must not drop out as unverified.
        stood_by = _QUOTE_GONE if said is True else report.stood_by
        return replace(report, verification=Verification.UNVERIFIED, checked=False, stood_by=stood_by)

    def _is_touched(self, report: Report, now: Report | None) -> bool:
        """Its lines, or the function around them, have changed since its reviewer last stood by it."""
        if report.stood_by in (_NO_CODE, _QUOTE_GONE):
            return False
        return now is None or surroundings(self._grounder, now) != report.stood_by

    def _testimony_stands(self, group: Group, lead: Report, now: Report | None) -> bool:
        """It was about the code as it stood, and a refutation lasts only as long as the line that it rests on."""
        refutations = (vote for vote in group.votes if vote.vote is Stance.REFUTED)
        return not self._is_touched(lead, now) and all(self._grounder.file_quoted(v.quote, v.file) for v in refutations)


def _is_echo(report: Report, earlier: Finding) -> bool:
    """A report that repeats a quote which has since left the code says nothing about the code as it is."""
    if report.established or not report.checked:
        return False
    was_standing = any(line.mark != "-" for line in earlier.code)
    return not report.code or (was_standing and all(line.mark == "-" for line in report.code))


def _renumbered(groups: list[Group], fresh: Sequence[Group]) -> list[Group]:
    """Carried reports are counted after this run's, so that a reviewer's index names one report."""
    counts: dict[str, int] = {}
    for report in (report for group in fresh for report in group.reports):
        counts[report.reviewer] = max(counts.get(report.reviewer, 0), report.index + 1)
    own = {id(report) for group in fresh for report in group.reports}
    carried = sorted((each for group in groups for each in group.reports if id(each) not in own), key=lambda r: r.key)
    renumbered = {}
    for report in carried:
        renumbered[id(report)] = replace(report, index=counts.get(report.reviewer, 0))
        counts[report.reviewer] = counts.get(report.reviewer, 0) + 1
    return [replace(group, reports=tuple(renumbered.get(id(each), each) for each in group.reports)) for group in groups]
