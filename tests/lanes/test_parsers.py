"""Each parser on model-written samples of its CLI's output, whole, cut short and with fields of the wrong type."""

import json

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crosscheck.backends.lanes import adapter, failures
from crosscheck.backends.lanes.adapter import Output
from crosscheck.backends.lanes.adapters import gemini
from crosscheck.backends.prices import Tokens
from harness.stand_in_program import failure, lines, transcript
from harness.stand_ins import PROGRAMS
from tests.malformed import replace_a_field
from tests.samples import DIVISION

ANSWERING = [slug for slug in PROGRAMS if slug != "coderabbit"]
REVIEW = json.dumps({"findings": [DIVISION]})


def parse(slug, stdout, stderr=""):
    return adapter.load(slug.removesuffix("-cli"), "parse")(Output(stdout, stderr))


@given(st.sampled_from(ANSWERING), st.text('{}"\\ aé\n\u2028\x00😀') | st.just('a\u2028b\x85\n{"type": "result"}'))
def test_any_answer_comes_through_with_its_usage(slug, text):
    completion = parse(slug, "A newer version is available.\r\n" + transcript(slug, text, "m").replace("\n", "\r\n"))
    assert (completion.text, completion.failure, completion.tokens) == (text, None, Tokens(1000, 200))


@given(st.sampled_from(list(PROGRAMS)), st.data())
def test_output_that_is_cut_short_is_never_a_success(slug, data):
    whole = transcript(slug, REVIEW, "m").rstrip()
    assert parse(slug, whole[: data.draw(st.integers(0, len(whole) - 1))]).failure


@pytest.mark.parametrize("slug", PROGRAMS)
def test_output_with_a_damaged_event_is_never_a_success(slug):
    events = transcript(slug, REVIEW, "m").splitlines(keepends=True)
    for at, event in enumerate(events):
        assert parse(slug, "".join([*events[:at], event[:12] + "\n", *events[at + 1 :]])).failure


@pytest.mark.parametrize(
    ("slug", "unit"),
    [("codex", "Codex initialized with event "), ("opencode", "message=stream providerID=a modelID=b ")],
)
def test_a_long_line_of_near_misses_in_a_log_is_read_once(slug, unit):
    assert parse(slug, "", unit * 100_000).model is None


def test_gemini_mentions_of_real_files_are_escaped_in_one_pass(tmp_path):
    (tmp_path / "a.py").touch()
    noise = "@" * 1_000_000
    assert gemini._without_attachments(f'@a.py @b.py @"a.py" {noise}', tmp_path) == f'\\@a.py @b.py \\@"a.py" {noise}'


@settings(max_examples=300)
@given(st.sampled_from(list(PROGRAMS)), st.booleans(), st.data())
def test_a_field_of_any_type_gives_a_completion_that_can_be_stored(slug, failed, data):
    printed = failure(slug, "No.", 500) if failed else transcript(slug, REVIEW, "m")
    events = [json.loads(line) for line in printed.splitlines()]
    replace_a_field(events, data)
    completion = parse(slug, "\n".join(map(json.dumps, events)))
    assert msgspec.json.encode(completion) and (completion.cost_usd or 0) >= 0


@pytest.mark.parametrize(("status", "kind"), [(401, "auth"), (429, "rate_limit"), (503, "server"), (404, "client")])
def test_an_error_is_classified_by_its_status(status, kind):
    assert {parse(slug, failure(slug, "No.", status)).failure.kind for slug in PROGRAMS} == {kind}


@pytest.mark.parametrize(
    ("said", "status", "kind"),
    [
        ("Not logged in · Please run /login", None, "auth"),
        ("Your access token could not be refreshed. Please log out and sign in again.", None, "auth"),
        ("API key not valid. Please pass a valid API key.", 400, "auth"),
        ("You've hit your usage limit. Try again at 3 PM.", 429, "quota"),
        ("Prompt is too long", 400, "too_large"),
        ("stream disconnected before completion: error sending request", None, "network"),
        ("Something new happened on line 401.", None, "client"),
    ],
)
def test_words_decide_where_the_status_is_missing_or_says_less(said, status, kind):
    assert failures.from_words(said, status).kind == kind


def test_claude_counts_cached_tokens_and_does_not_take_its_own_messages_for_a_model():
    usage = {"input_tokens": 1, "cache_read_input_tokens": 20, "cache_creation_input_tokens": 300, "output_tokens": 4}
    completion = parse(
        "claude",
        lines(
            {"type": "system", "subtype": "init", "model": "announced"},
            {"type": "assistant", "message": {"model": "<synthetic>"}},
            {"type": "result", "subtype": "success", "result": "No.", "stop_reason": "refusal", "usage": usage},
        ),
    )
    assert (completion.model, completion.model_source) == ("announced", "banner")
    assert (completion.tokens, completion.failure.kind) == (Tokens(321, 4, 20, 300), "refusal")


def test_codex_says_when_its_sandbox_let_it_read_nothing():
    command = {"type": "command_execution", "aggregated_output": "bwrap: No permissions to create a namespace\n"}
    completion = parse("codex", lines({"type": "item.completed", "item": command}) + transcript("codex", "Fine.", "m"))
    assert "could read no file" in completion.warnings[0]


def test_gemini_stopping_in_a_loop_is_not_a_success():
    stopped = lines({"type": "error", "severity": "warning", "message": "Loop detected, stopping execution"})
    assert parse("gemini-cli", stopped + transcript("gemini-cli", "Fine.", "m")).failure.kind == "truncated"


def test_antigravity_may_leave_newlines_unescaped():
    assert parse("antigravity", '{"status": "SUCCESS", "response": "One.\nTwo."}').text == "One.\nTwo."


def test_antigravity_stopping_at_a_denied_tool_is_not_a_success():
    stopped = {"status": "SUCCESS", "response": "I will run the tests.", "denied_actions": [{"action": "command"}]}
    assert parse("antigravity", lines(stopped)).failure.message.endswith("needs your approval: command")


def test_coderabbit_findings_get_a_line_and_a_title_from_their_instructions():
    (finding,) = json.loads(parse("coderabbit", transcript("coderabbit", REVIEW, "m")).text)["findings"]
    assert (finding["title"], finding["line"], finding["severity"]) == (DIVISION["title"], 6, "high")
    said = "Verify each finding.\n\nReview comment at @shop.py at line 2:\nGuard the division."
    printed = lines(
        {"type": "finding", "codegenInstructions": said}, {"type": "complete", "status": "review_completed"}
    )
    (finding,) = json.loads(parse("coderabbit", printed).text)["findings"]
    assert (finding["title"], finding["line"]) == ("Guard the division", 2)


@pytest.mark.parametrize(
    "ending",
    [
        {"status": "review_skipped"},
        {"status": "review_cancelled"},
        {"outcome": "failed"},
        {"unreviewedFileCount": 2},
        {"findings": 1},
    ],
)
def test_a_coderabbit_review_that_is_not_whole_is_not_clean(ending):
    assert parse("coderabbit", lines({"type": "complete"} | ending)).failure


def test_of_too_many_findings_the_worst_are_kept_with_a_warning():
    found = [
        {"type": "finding", "severity": severity, "comment": "Odd."} for severity in ["minor"] * 250 + ["critical"]
    ]
    completion = parse("coderabbit", lines(*found, {"type": "complete"}))
    kept = json.loads(completion.text)["findings"]
    assert (len(kept), kept[0]["severity"]) == (200, "critical") and "251 findings" in completion.warnings[0]
