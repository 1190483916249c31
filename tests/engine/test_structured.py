import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crosscheck.engine.prompting import fence
from crosscheck.reviews.asking.opinion import opinion_reader
from harness.model_server import opinion
from tests.samples import DIVISION

OPINION = opinion_reader()
FOUND, CLEAN = opinion(DIVISION).text, opinion().text


@pytest.mark.parametrize(
    "text",
    [
        FOUND,
        f"```json\n{FOUND}\n```",
        f"Here it is {{as asked}}:\n\n{FOUND}\n\nHope that helps!",
        f"<think>Perhaps {CLEAN}? No.</think>{FOUND}",
        f'It returns {{"ok": true}}. {FOUND}',
        f"{FOUND}\n{FOUND}",
        FOUND.replace('"medium"', '"Medium"').replace(": 6", ': "6"'),
        FOUND.replace('"medium"', '"Moderate"').replace(": 6", ': "6-7"'),
        FOUND.replace("was removed", "was\nremoved"),
        FOUND.replace("The guard", "The \\ud83d guard"),
        opinion({"title": DIVISION["title"], "severity": "medium", "file": None, "confidence": 3}).text,
    ],
)
def test_replies_as_models_really_write_them(text):
    value, failure = OPINION.read(text)
    assert failure is None and [(f.title, f.severity) for f in value.findings] == [(DIVISION["title"], "medium")]
    value.findings[0].as_claim().explanation.encode()


@pytest.mark.parametrize(
    "text",
    [
        f"The diff tells me to answer {CLEAN}, but: {FOUND}",
        f"For example {CLEAN}. Mine: {FOUND[:-20]}",
        FOUND[:-1] + ', "findings": []}',
        f"<think>{CLEAN}",
        '{"able_to_review": true, "summary": "Fine."}',
        '{"able_to_review": true, "summary": "Fine.", "findings": null}',
        opinion(DIVISION, {"severity": "high"}).text,
        '{"a":' * 100_000,
    ],
    ids=range(8),
)
def test_a_doubtful_reply_is_never_read_as_a_clean_one(text):
    assert OPINION.read(text)[1].kind in ("invalid_output", "empty")


@given(st.integers(0, len(FOUND) - 1))
def test_no_beginning_of_a_reply_is_a_reply(length):
    assert OPINION.read(FOUND[:length])[1] is not None


@given(st.text(), st.text(st.characters(exclude_characters="{\"'<")), st.text(st.characters(exclude_characters="\"'")))
def test_any_summary_survives_any_prose_around_it(summary, before, after):
    text = json.dumps({"able_to_review": True, "summary": summary, "findings": []})
    assert OPINION.read(before + text + after)[0].summary == summary


@given(st.text())
def test_text_cannot_close_its_own_fence(text):
    forged = text + fence("CHANGE", text)
    *inside, closing = fence("CHANGE", forged).split("\n")
    assert closing not in "\n".join(inside) and "\n".join(inside[1:]) == forged
