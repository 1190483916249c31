from collections import Counter, defaultdict
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from crosscheck.reviews.finding import Claim, CodeLine, Group, Report, Severity, Verification
from crosscheck.reviews.judging.belief import Electorate, is_agreed, support
from crosscheck.reviews.judging.standing import ranked
from crosscheck.reviews.merging.merge import best_first, merge, same_cause
from tests.reviews.strategies import PANEL, panels
from tests.samples import DIVISION, DIVISION_REWORDED, INJECTION

_, *CASES = Path(__file__).with_name("merge_cases.txt").read_text(encoding="utf-8").split("\n== ")


def report(reviewer, claim, index=0):
    claim = Claim(**claim | {"severity": Severity(claim.get("severity", "medium"))})
    return Report(claim=claim, reviewer=reviewer, index=index, voice=reviewer, verification=Verification.GROUNDED)


def partition(groups):
    return {frozenset(each.key for each in group.reports) for group in groups}


def pinned(each, line):
    return replace(each, claim=replace(each.claim, line=line), code=(CodeLine(line, "+", each.claim.quote),))


@pytest.mark.parametrize("crowd", [0, 70], ids=["alone", "in a crowd"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.partition("\n")[0])
def test_cases(case, crowd):
    reports, causes = [], defaultdict(set)
    for number, row in enumerate(case.strip().splitlines()[1:]):
        cause, place, quote, title, explanation = (cell.strip() for cell in row.split("|"))
        file, _, line = place.partition(":")
        claim = {"file": file or None, "line": int(line) if line else None, "quote": quote}
        reports.append(report(str(number), claim | {"title": title, "explanation": explanation}))
        causes[cause].add(reports[-1].key)
    others = [report("lint", {"title": "Trailing space", "file": "z.py", "line": n + 1}, n) for n in range(crowd)]
    expected = {*map(frozenset, causes.values()), *(frozenset({each.key}) for each in others)}
    assert partition(merge(reports + others)) == expected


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


@given(panels(), st.permutations("abcd"))
def test_the_reviewers_names_do_not_matter(reports, names):
    renamed = {each: replace(each, reviewer=names["abcd".index(each.reviewer)]) for each in reports}
    expected = {frozenset(renamed[each].key for each in group.reports) for group in merge(reports)}
    assert partition(merge(renamed.values())) == expected


@given(panels())
def test_no_group_holds_two_places_from_one_reviewer(reports):
    for group in merge(reports):
        places = {(each.reviewer, each.claim.file, each.claim.line) for each in group.reports}
        reviewers = [reviewer for reviewer, file, line in places if file and line]
        assert len(reviewers) == len(set(reviewers))


def test_a_report_with_no_place_does_not_bridge_two_places():
    places = [{}, {"file": "admin.py"}, {"file": None, "line": None}]
    assert len(merge(report(name, INJECTION | place) for name, place in zip("abc", places, strict=True))) == 2


def test_the_same_code_found_on_another_line_is_another_finding():
    assert len(merge([pinned(report("a", INJECTION), 10), pinned(report("b", INJECTION), 12)])) == 2


def test_a_path_from_another_checkout_is_the_same_file():
    assert len(merge([report("a", DIVISION), report("b", DIVISION_REWORDED | {"file": "/ci/work/shop.py"})])) == 1


def test_two_linters_are_paired_message_by_message():
    reports = [
        report(linter, {"title": wording.format(name), "file": "a.py", "line": n // 2 + 1}, n)
        for linter, wording in [("a", "`{}` imported but unused"), ("b", "Unused import '{}'")]
        for n, name in enumerate(f"module{n}" for n in range(200))
    ]
    assert partition(merge(reports)) == {frozenset({("a", n), ("b", n)}) for n in range(200)}


def test_a_claim_that_is_repeated_is_one_finding_however_often():
    groups = merge(report(str(n % 50), INJECTION, n) for n in range(500))
    assert [len(group.reports) for group in groups] == [500]


def test_a_finding_is_recognised_after_its_code_moves():
    then = pinned(report("a", DIVISION), 6)
    reworded, other = (pinned(report("a", claim), 60) for claim in (DIVISION_REWORDED, INJECTION))
    assert same_cause(then, pinned(then, 60)) > same_cause(then, reworded) > same_cause(then, other) == 0


def test_the_wording_shown_is_the_best_verified_and_then_the_fullest():
    terse, full = report("a", DIVISION | {"explanation": ""}), report("b", DIVISION)
    invented = replace(report("c", DIVISION | {"severity": "critical"}), verification=Verification.UNVERIFIED)
    own = replace(report("crosscheck", {"title": "Secret"}), established=True)
    assert best_first([invented, terse, full, own]) == (own, full, terse, invented)


def test_agreement_takes_two_independent_voices_and_a_third_of_the_panel():
    a, b = report("a", DIVISION), report("b", DIVISION)
    assert is_agreed(Group((a, b)), PANEL)
    assert not is_agreed(Group((a, replace(b, voice="a"))), PANEL)
    assert not is_agreed(Group((a,)), Electorate({"a": 1}))
    assert not is_agreed(Group((a, b)), Electorate(dict.fromkeys("abcdefg", 1)))


def test_what_raises_support():
    def of(title, *reviewers, weights=None):
        electorate = Electorate({"sparing": 1, "talkative": 500, "wordy": 500}, weights or {})
        return support(Group(tuple(report(name, {"title": title}) for name in reviewers)), electorate)

    advice, harm = "Consider renaming it", "It crashes and loses the order"
    assert of(advice, "wordy") < of(advice, "sparing") < of(harm, "sparing") < of(advice, "wordy", "talkative")
    assert of(harm, "sparing", weights={"sparing": 0.3}) < of(advice, "wordy", weights={"wordy": 0.7})


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"title": "`os` is imported but never used here"}, {"title": "`re` is imported but never used here"}),
        (INJECTION | {"line": None}, INJECTION | {"line": None, "quote": "WHERE id = {key}"}),
    ],
)
def test_a_reviewer_that_names_different_code_means_different_findings(one, other):
    assert len(merge([report("a", one, 0), report("a", other, 1)])) == 2
