"""A model's JSON: cut short, or with fields of the wrong type."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import Struct

from crosscheck.engine.structured import json_reader
from crosscheck.reviews.asking.opinion import Opinion
from harness.model_server import opinion
from tests.malformed import replace_a_field
from tests.samples import DIVISION

READER = json_reader(Opinion)


def test_a_reply_that_is_cut_anywhere_is_not_read():
    whole = opinion(DIVISION | {"explanation": f"The code holds {opinion().text}"}).text
    assert READER.read(whole)[1] is None
    assert all(READER.read(whole[:end])[0] is None for end in range(len(whole)))


@given(st.data())
def test_a_field_of_any_type_gives_a_value_or_a_failure(data):
    reply = json.loads(opinion(DIVISION).text)
    replace_a_field(reply, data)
    value, failure = READER.read(json.dumps(reply))
    assert (value is None) != (failure is None)


@pytest.mark.parametrize("written", ['"nan"', '"inf"', "NaN", "1e999"])
def test_a_score_that_is_no_number_is_not_read(written):
    class Mark(Struct):
        score: float

    assert json_reader(Mark).read('{"score": "0.5"}') == (Mark(0.5), None)
    assert json_reader(Mark).read(f'{{"score": {written}}}')[1].kind == "invalid_output"


def test_a_line_number_beyond_any_file_does_not_stop_a_review(panel, repo, review):
    lost = DIVISION | {"line": 10**30, "quote": "nowhere in the file", "title": "Something else"}
    panel.respond = lambda call: opinion(DIVISION | {"line": 10**30}, lost) if call.purpose == "review" else None
    assert review().verdict == "needs-fixes"
