"""Generated reports, for property tests."""

from hypothesis import strategies as st

from crosscheck.reviews.finding import Claim, Report, Severity, Verification
from crosscheck.reviews.judging.belief import Electorate

PANEL = Electorate(dict.fromkeys("abcd", 4))


GROUNDINGS = st.sampled_from([each for each in Verification if each is not Verification.REPRODUCED])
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
        Report(claim=claim, reviewer=name, index=index, voice=name, verification=draw(GROUNDINGS))
        for name in "abcd"
        for index, claim in enumerate(draw(st.lists(CLAIMS, max_size=4)))
    ]
