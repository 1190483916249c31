import json
import sqlite3
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crosscheck.engine.redaction import Redactor
from crosscheck.engine.secrets import mask
from crosscheck.settings.model import Redaction
from harness.model_server import Reply
from tests.samples import AWS_KEY

PRIVATE = f"Mail ann@example.com from 203.0.113.7 about ACME-1234, with {AWS_KEY}."
REDACTED = "Mail [REDACTED_EMAIL] from [REDACTED_IP] about [REDACTED_CUSTOM], with [REDACTED_AWS_KEY]."


def redacted(text):
    return Redactor(Redaction(), mask).text(text)


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("to a.b+c@mail.example.org.", "to [REDACTED_EMAIL]."),
        ("at 10.0.0.1:80, 10.0.0.2.", "at [REDACTED_IP]:80, [REDACTED_IP]."),
        ("2001:db8::8a2e:370:7334 or [2001:db8::1]:80", "[REDACTED_IP] or [[REDACTED_IP]]:80"),
        ("4111 1111 1111 1111, 5500-0000-0000-0004", "[REDACTED_CARD], [REDACTED_CARD]"),
        ("card 4111111111111111 12/29", "card [REDACTED_CARD] 12/29"),
        ("Bearer a1b2c3d4e5f6a7b8c9d0e1f2", "Bearer [REDACTED_SECRET]"),
    ],
)
def test_what_is_redacted(text, kept):
    assert redacted(text) == kept


@pytest.mark.parametrize(
    "text",
    ["@property", "pkg@1.2.3", "v1.2.3.4.5", "999.1.1.1", "items[1::2]", "dead::beef", "12:30:45", "4111111111111112"],
)
def test_what_only_looks_like_it_is_kept(text):
    assert redacted(text) == text


@given(st.text("a1.:@ -4\n", max_size=60))
def test_an_address_never_survives_whatever_stands_beside_it(text):
    assert "ann@example.com" not in redacted(f"{text} ann@example.com {text}")


def test_the_transcript_and_the_index_are_redacted_and_the_result_is_not(panel, repo, configure, confer):
    configure(r"redaction.patterns_extra = ['ACME-\d+']")
    panel.respond = lambda call: Reply(PRIVATE)
    result = confer(PRIVATE, providers=["openai"])
    kept = json.loads(Path(result.transcript_path).read_text())
    assert (result.answers[0].response, kept["arguments"]["question"], kept["turns"][0]["reply"]) == (
        PRIVATE,
        REDACTED,
        REDACTED,
    )
    database = sqlite3.connect(repo.root / ".crosscheck/db.sqlite")
    searchable = str(database.execute("SELECT text, summary FROM transcripts, tool_calls").fetchall())
    assert REDACTED in searchable and "ann@" not in searchable + json.dumps(kept)
    assert repo.git("status", "--short").split() == ["M", "shop.py"]


def test_a_failed_call_is_recorded_and_transcripts_can_be_switched_off(panel, repo, configure, confer, refusal):
    panel.respond = lambda call: Reply(status=401)
    assert "ALL_PROVIDERS_FAILED" in Path(refusal("confer", "?").details["transcript_path"]).read_text()
    configure("log_transcripts = false")
    panel.respond = lambda call: None
    assert confer().transcript_path is None and len(list((repo.root / ".crosscheck/transcripts").iterdir())) == 1


def test_a_transcript_that_cannot_be_written_costs_no_answer(panel, confer, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("CROSSCHECK_TRANSCRIPTS_DIR", str(tmp_path / "file/below"))
    result = confer()
    assert (len(result.answers), result.transcript_path, "could not be written" in result.warnings[0]) == (
        3,
        None,
        True,
    )


def test_a_bad_pattern_is_named(configure, refusal):
    configure("redaction.patterns_extra = ['(']")
    assert "patterns_extra" in refusal("confer", "?").message
