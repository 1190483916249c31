from collections import Counter

from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from crosscheck.reviews.finding import Stance, Vote
from crosscheck.reviews.judging.ruling import Duplicates, Remark, Ruling, apply_ruling
from crosscheck.reviews.judging.standing import ranked
from crosscheck.reviews.merging.merge import merge
from tests.reviews.strategies import PANEL, panels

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
    after = {each.key: finding for group, finding in ranked(judged, PANEL) for each in group.reports}
    for group, finding in ranked(groups, PANEL):
        if finding.open and not group.votes:
            assert all(
                after[each.key].open and after[each.key].severity.reaches(each.claim.severity) for each in group.reports
            )
