from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from crosscheck.reviews.finding import Claim, Report, Severity, Verification
from crosscheck.reviews.merge import merge
from crosscheck.reviews.standing import ranked
from tests.reviews.strategies import PANEL, panels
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


@given(panels(), st.randoms())
def test_no_report_is_lost_or_repeated_and_their_order_does_not_matter(reports, random):
    groups = merge(reports)
    assert Counter(each.key for group in groups for each in group.reports) == Counter(each.key for each in reports)
    assert merge(random.sample(reports, len(reports))) == groups
    assert len({finding.id for _, finding in ranked(groups, PANEL)}) == len(groups)
