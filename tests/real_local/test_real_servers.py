"""The model is too small to review code, which makes it a good source of bad output."""

import json
import os
import subprocess

import pytest

from harness.sealed import installed

WINDOWS = {"ollama": 8192, "llama_cpp": 4096}


def crosscheck(*arguments):
    """With time for a slow machine to run a model."""
    argv = [installed("crosscheck"), *arguments, "--json"]
    done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, env=os.environ, timeout=900)
    assert "Traceback" not in done.stderr, done.stderr
    return done.returncode, json.loads(done.stdout)


def digits(tokens):
    """One token for each byte, three times what crosscheck estimates."""
    return ("1234567890" * tokens)[:tokens]


def test_both_are_found_with_no_set_up_and_answer_a_question():
    code, result = crosscheck("confer", "What is the capital of France?")
    assert code == 0, result
    assert {answer["provider"]: answer["model"] for answer in result["answers"]} == {
        "ollama": "smol:latest",
        "llama_cpp": "smol",
    }
    assert all("Paris" in answer["response"] for answer in result["answers"]), result
    assert (result["usage"]["cost_usd"], result["usage"]["estimated"]) == (0, False)


def test_a_review_ends_validly_or_as_a_named_failure(provider, repo):
    code, result = crosscheck("review", "--providers", provider, "--skip-judge", "--retries", "0")
    (seat,) = result["reviews"]
    assert seat["usage"]["prompt_tokens"] > 500 and seat["model_source"] == "served", seat
    if seat["status"] == "success":
        assert (code, result["coverage"]["reviewed"]) == (0, ["shop.py"])
    else:
        assert seat["failure"] in ("truncated", "invalid_output", "unable", "empty") and seat["error"], seat
        assert (code, result["verdict"]) == (1, "incomplete")


@pytest.mark.parametrize("times_the_window", [1.2, 4], ids=["passes our estimate", "fails our estimate"])
def test_an_oversized_prompt_is_not_cut(provider, times_the_window):
    context = digits(int(WINDOWS[provider] * times_the_window))
    code, result = crosscheck("confer", "What is the first digit?", "--context", context, "--providers", provider)
    (answer,) = result["answers"]
    assert (code, answer["failure"], answer["response"]) == (1, "too_large", None)
    assert f"{WINDOWS[provider]:,}" in answer["error"] and bool(answer["attempts"]) == (times_the_window < 3)


def test_ollama_reads_all_of_a_prompt_that_is_longer_than_its_default_window():
    code, result = crosscheck("confer", "What is the first digit?", "--context", digits(300), "--ollama")
    assert code == 0 and result["usage"]["prompt_tokens"] > 300, result


def test_neither_passes_for_another(configure):
    hosts = {"ollama": 8080, "llama_cpp": 11434, "lm_studio": 11434}
    configure("".join(f'review.{name}_host = ":{port}"\n' for name, port in hosts.items()))
    code, result = crosscheck("confer", "Who are you?")
    assert (code, result["error"].count("what answers at")) == (3, 3), result
