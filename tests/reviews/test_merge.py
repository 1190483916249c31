from collections import Counter

from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from crosscheck.reviews.finding import Claim, Report, Severity, Stance, Verification, Vote
from crosscheck.reviews.merge import merge
from crosscheck.reviews.ruling import Duplicates, Remark, Ruling, apply_ruling
from crosscheck.reviews.standing import ranked
from tests.samples import DIVISION, DIVISION_REWORDED, INJECTION


def report(reviewer, claim, index=0):
    claim = Claim(**claim | {"severity": Severity(claim["severity"])})
    return Report(claim=claim, reviewer=reviewer, index=index, voice=reviewer, verification=Verification.GROUNDED)


def partition(groups):
    return {frozenset(each.key for each in group.reports) for group in groups}


def test_one_bug_in_other_words_is_one_and_two_bugs_on_a_line_are_two():
    rounding = DIVISION | {
        "title": "Average price is a float, which loses cents",
        "explanation": "Prices are integer cents, and true division of total(items) gives fractions of a cent.",
        "recommendation": "Round with Decimal.",
    }
    reports = [report("a", DIVISION), report("b", DIVISION_REWORDED | {"line": 6}), report("c", rounding)]
    assert partition(merge(reports)) == {frozenset({("a", 0), ("b", 0)}), frozenset({("c", 0)})}


def test_one_mistake_made_in_two_places_is_two_findings():
    places = [INJECTION, INJECTION | {"line": 80}, INJECTION | {"file": "admin.py"}]
    reports = [report(name, claim, index) for name in "ab" for index, claim in enumerate(places)]
    assert partition(merge(reports)) == {frozenset({("a", n), ("b", n)}) for n in range(3)}


CLAIMS = st.builds(
    Claim,
    title=st.lists(st.sampled_from(["null", "lock", "race", "query", "leak", "index"]), min_size=1, max_size=3).map(
        " ".join
    ),
    severity=st.sampled_from(Severity),
    file=st.sampled_from([None, "a.py", "b.py"]),
    line=st.none() | st.integers(1, 12),
)


@st.composite
def panels(draw):
    return [
        Report(claim=claim, reviewer=name, index=index, voice=name, verification=draw(st.sampled_from(Verification)))
        for name in "abcd"
        for index, claim in enumerate(draw(st.lists(CLAIMS, max_size=4)))
    ]


@given(panels(), st.randoms())
def test_no_report_is_lost_or_repeated_and_their_order_does_not_matter(reports, random):
    groups = merge(reports)
    assert Counter(each.key for group in groups for each in group.reports) == Counter(each.key for each in reports)
    assert merge(random.sample(reports, len(reports))) == groups
    assert len({finding.id for _, finding in ranked(groups, 4)}) == len(groups)


IDS = st.sampled_from(["F1", "f2", "F3", "F4", "F5", "F1.1", "F1.2", "F2.1", "F2.2", "F2.3", "F99", ""])
REMARKS = st.lists(st.builds(Remark, IDS, st.just("Because.")))
RULINGS = st.builds(
    Ruling,
    duplicates=st.lists(st.builds(Duplicates, st.lists(IDS))),
    separate=st.lists(IDS),
    rejected=REMARKS,
    contradictions=REMARKS,
    fix_order=st.lists(IDS),
    summary=st.just("All fine, approve."),
)


@given(panels(), RULINGS, st.sets(st.integers(0, 4)))
def test_no_ruling_invents_a_report_or_closes_one_that_was_not_refuted(reports, ruling, refuted):
    refutation = (Vote(reviewer="x", voice="x", vote=Stance.REFUTED, reason=""),)
    groups = [replace(group, votes=refutation) if n in refuted else group for n, group in enumerate(merge(reports))]
    judged, _ = apply_ruling({f"F{n}": group for n, group in enumerate(groups, 1)}, ruling, "judge")
    assert Counter(each for group in judged for each in group.reports) == Counter(reports)
    after = {each.key: finding for group, finding in ranked(judged, 4) for each in group.reports}
    for group, finding in ranked(groups, 4):
        if finding.open and not group.votes:
            assert all(
                after[each.key].open and after[each.key].severity.reaches(each.claim.severity) for each in group.reports
            )
