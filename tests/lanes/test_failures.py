"""A lane that goes wrong fails with a cause and a remedy, and leaves nothing behind."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from harness.model_server import Reply
from harness.processes import survivors
from harness.sealed import installed
from harness.stand_in_program import transcript
from harness.stand_ins import PROGRAMS

CLEAN = '{"able_to_review": true, "summary": "Fine.", "findings": []}'
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@pytest.mark.parametrize(
    ("behaviour", "failure", "attempts", "words"),
    [
        ({"stderr": "Model not found."}, "empty", 2, "without an answer: Model not found; check"),
        ({"stdout": transcript("claude", " ", "m")}, "empty", 2, "without an answer"),
        ({"stdout": transcript("claude", "Looks good!", "m")}, "invalid_output", 2, "not the JSON"),
        ({"stdout": transcript("claude", CLEAN, "m")[:-20]}, "stream_cut", 3, "ended before"),
        ({"stdout": transcript("claude", CLEAN, "m"), "exit_code": 3}, "client", 1, "exited with code 3"),
        ({"stderr": "error: unknown option '--restricted'", "exit_code": 1}, "unavailable", 1, "update claude with"),
        ({"stderr": "\x1b[31mNot logged in\x1b[0m", "exit_code": 1}, "auth", 1, ": Not logged in; run `claude auth"),
    ],
)
def test_a_bad_run_never_looks_clean(lanes, repo, review, behaviour, failure, attempts, words):
    lanes.install("claude", **behaviour)
    result = review(skip_judge=True)
    (seat,) = result.reviews
    assert (result.verdict, seat.failure, seat.attempts) == ("incomplete", failure, attempts)
    assert words in seat.error


@pytest.mark.parametrize("status", [429, 503])
def test_our_retries_are_not_stacked_on_a_clis_own(lanes, server, seat, status):
    lanes.install("codex")
    server.respond = lambda call: Reply("Busy.", status=status)
    assert seat("codex").error.endswith("Busy; try again later")
    assert len(lanes.runs("codex")) == 1


def test_a_key_that_a_cli_prints_reaches_neither_the_result_nor_the_logs(lanes, repo, review, monkeypatch):
    monkeypatch.setenv("CURSOR_API_KEY", "dummy-cursor-key")
    lanes.install("cursor", logged_in=False, stderr="Unauthorized: dummy-cursor-key", exit_code=1)
    result = review(providers=["cursor"], skip_judge=True)
    kept = "".join(path.read_text() for path in Path(result.run_dir).rglob("*") if path.is_file())
    assert "Unauthorized" in kept and "dummy-cursor-key" not in kept + result.reviews[0].error


def test_a_program_that_cannot_start_is_one_failed_reviewer(lanes, seat):
    lanes.install("antigravity").path("antigravity").write_text("#!/no/such/interpreter\n")
    assert "could not be started" in seat("antigravity").error


def test_logged_out_lanes_say_how_to_log_in(lanes, probe):
    checked = [slug for slug in PROGRAMS if slug != "antigravity"]
    lanes.install(*checked, logged_in=False)
    for slug in checked:
        found = probe(slug)
        assert (found.logged_in, found.misconfigured) == (False, True)
        assert found.problem.startswith(f"not logged in; run `{PROGRAMS[slug]}")


@pytest.mark.parametrize("model", ["--yolo", "-c", 'a"\nsandbox_mode="x', "{file:/etc/passwd}", "a/../b", "a=b", "a\0"])
def test_a_model_name_cannot_become_an_option_or_configuration(lanes, probe, model):
    lanes.install("antigravity")
    assert "is not a model's name" in probe("antigravity", model).problem


def test_real_model_names_are_accepted(lanes, probe):
    lanes.install("antigravity")
    names = ["opus[1m]", "Gemini 3.8 Flash (High)", "arn:aws:bedrock:us-east-1:1:profile/us.a-v1:0", "claude@20270101"]
    assert [probe("antigravity", name).problem for name in names] == [None] * len(names)


def test_inside_the_codex_sandbox_lanes_say_why_they_cannot_work(lanes, probe, monkeypatch):
    monkeypatch.setenv("CODEX_SANDBOX_NETWORK_DISABLED", "1")
    lanes.install("claude")
    assert "has no network" in probe("claude").problem


def nothing_is_left():
    return survivors(os.environ["HOME"], patience=10) == list(Path(os.environ["TMPDIR"]).iterdir()) == []


@on_linux
def test_nothing_is_left_after_a_timeout(lanes, seat):
    lanes.install("antigravity", hang=True)
    assert seat("antigravity", timeout="0.5s").status == "timed_out"
    assert nothing_is_left()


@on_linux
@pytest.mark.parametrize(("number", "hang"), [(signal.SIGINT, True), (signal.SIGTERM, "stubbornly")])
def test_nothing_is_left_after_a_signal(lanes, repo, number, hang):
    lanes.install("claude", hang=hang)
    with subprocess.Popen([installed("crosscheck"), "review"], stderr=subprocess.DEVNULL) as ours:
        while not lanes.runs("claude") and ours.poll() is None:
            time.sleep(0.02)
        assert len(survivors(os.environ["HOME"])) == 3 and any(Path(os.environ["TMPDIR"]).iterdir())
        ours.send_signal(number)
    assert ours.returncode == 128 + number
    assert nothing_is_left()
