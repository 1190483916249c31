"""Finding a local server, choosing its model, and asking it."""

import itertools
import socket

import pytest

from crosscheck import CrosscheckError
from crosscheck.backends.local import product
from crosscheck.backends.local.address import base_url
from harness.local_servers import Model
from harness.model_server import Reply, opinion
from tests.samples import DIVISION

CLEAN = opinion().text


def refusal(confer, provider):
    with pytest.raises(CrosscheckError) as raised:
        confer(providers=[provider])
    return raised.value.message


def test_a_model_that_says_nothing_under_a_schema_is_asked_without_it(local, repo, review):
    local.respond = lambda call: Reply("") if call.body.keys() & {"response_format", "format"} else None
    result = review()
    assert (result.verdict, len(local.calls)) == ("approve", 2) and "schema" in result.warnings[0]


def test_with_nothing_else_it_reviews_for_free(local, repo, review):
    local.respond = lambda call: opinion(DIVISION) if call.purpose == "review" else None
    result = review(max_cost_usd=0.000001)
    (seat,) = result.reviews
    assert (seat.reviewer, seat.model, seat.model_source) == (local.product, "coder:latest", "served")
    assert (result.verdict, result.usage.cost_usd, result.usage.estimated) == ("needs-fixes", 0, False)
    assert "able_to_review" in local.calls[0].schema["properties"]


def test_it_is_not_even_probed_while_another_provider_is_there(panel, ollama, confer):
    assert "ollama" not in [answer.provider for answer in confer().answers] and ollama.paths == []
    assert "ollama" in [answer.provider for answer in confer(all=True).answers]


def test_a_switch_names_it(start, cli):
    server = start("lm_studio")
    ran = cli("confer", "Is it safe?", "--lm-studio")
    assert "lm_studio says yes" in ran.out and server.address in ran.err


@pytest.mark.parametrize(("actual", "expected"), list(itertools.permutations(["ollama", "lm_studio", "llama_cpp"], 2)))
def test_another_product_at_the_address_gets_no_prompt(start, confer, actual, expected):
    server = start(actual, provider=expected)
    assert f"what answers at {server.address} is not" in refusal(confer, expected)
    assert not any("chat" in path for path in server.paths)


@pytest.mark.parametrize("page", [b"<html>My app</html>", b"[]", b'{"version": "1.0", "models": [{"id": 1}]}'])
def test_some_other_program_gets_no_prompt(local, confer, page):
    local.behaviour.pages = dict.fromkeys(["/api/version", "/api/tags", "/api/v1/models", "/props"], (200, page))
    assert "is not" in refusal(confer, local.product) and not local.calls


def test_a_server_that_is_off_silent_or_loading_says_so(start, configure, allow_port, confer, monkeypatch):
    start("llama_cpp").behaviour.pages = {"/props": (503, {"error": {"message": "Loading model", "code": 503}})}
    assert "Loading model" in refusal(confer, "llama_cpp")
    assert "not running at 127.0.0.1:11434; start it with `ollama serve`" in refusal(confer, "ollama")
    monkeypatch.setattr(product, "PROBE_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        allow_port(silent.getsockname()[1])
        configure(f'review.ollama_host = ":{silent.getsockname()[1]}"')
        assert "did not answer" in refusal(confer, "ollama")
    configure('review.ollama_host = "my laptop"')
    assert "review.ollama_host is not an address" in refusal(confer, "ollama")


def test_the_setting_outranks_ollama_host(ollama, configure, confer, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", "not an address")
    assert confer().answers[0].response
    configure()
    assert "OLLAMA_HOST is not an address" in refusal(confer, "ollama")
    monkeypatch.setenv("OLLAMA_HOST", f"0.0.0.0:{ollama.port}")
    assert confer().answers[0].response


@pytest.mark.parametrize(
    ("written", "url"),
    [
        ("gpu-box", "http://gpu-box:1234"),
        (" localhost:99/ ", "http://localhost:99"),
        ("HTTP://localhost:99/v1/", "http://localhost:99"),
        ("http://localhost:99/v1/chat/completions", "http://localhost:99"),
        ("https://me:pw@gpu-box/ollama/api", "https://me:pw@gpu-box/ollama"),
        ("0.0.0.0", "http://127.0.0.1:1234"),
        (":99", "http://127.0.0.1:99"),
        ("99", "http://127.0.0.1:99"),
        ("::1", "http://[::1]:1234"),
        ("[::]:99", "http://[::1]:99"),
        *((bad, None) for bad in ("ftp://box", "box:port", "box:99999", "box:0", "http://", "a b", "[::1", "/v1")),
    ],
)
def test_addresses_as_people_write_them(written, url):
    assert base_url(written, 1234) == url


def test_the_default_is_the_largest_chat_model(local, confer):
    local.models = [
        Model("small", size=1),
        Model("large", size=2),
        Model("vectors", size=9, embedding=True),
        Model("nomic-embed-text", size=9),
    ]
    assert confer().answers[0].model == "large"
    assert confer(providers=[f"{local.product}:small"]).answers[0].model == "small"
    assert "vectors is not a chat model" in refusal(confer, f"{local.product}:vectors")
    assert "has no model called huge; it has " in refusal(confer, f"{local.product}:huge")
    del local.models[:2]
    assert "has no local chat model" in refusal(confer, local.product)


@pytest.mark.parametrize("name", ["lm_studio", "llama_cpp"])
def test_a_loaded_model_comes_first_and_the_probe_loads_none(start, confer, name):
    server = start(name)
    server.models = [Model("large", size=9, loaded=None), Model("small")]
    assert confer().answers[0].model == "small"
    assert "4,096 tokens was assumed" in confer(providers=[f"{name}:large"]).warnings[0]
    assert "/props?model=large" not in server.paths


def test_a_cloud_model_never_passes_for_a_local_one(ollama, confer):
    ollama.models += [Model("renamed:latest", size=9999, cloud=True), Model("big:120b-cloud", size=9999)]
    assert "runs in Ollama's cloud" in refusal(confer, "ollama:renamed")
    assert "runs in Ollama's cloud" in refusal(confer, "ollama:big:120b-cloud")
    assert confer().answers[0].model == "coder:latest" and len(ollama.calls) == 1


def test_new_weights_under_an_old_name_are_asked_afresh(ollama, confer):
    assert [confer(providers=["ollama:coder"]).usage.cache_hits for _ in range(2)] == [0, 1]
    ollama.models[0].digest = "another"
    assert confer(providers=["ollama:coder"]).usage.cache_hits == 0


@pytest.mark.parametrize(("name", "variable"), [("lm_studio", "LM_API_TOKEN"), ("llama_cpp", "LLAMA_API_KEY")])
def test_a_server_that_wants_a_key(start, confer, monkeypatch, name, variable):
    server = start(name)
    server.behaviour.key = "dummy-local-key"
    assert f"check {variable}" in refusal(confer, name)
    monkeypatch.setenv(variable, "dummy-local-key")
    assert confer("Is dummy-local-key safe?").answers[0].response and "dummy-local-key" not in server.calls[0].user


def test_effort_is_dropped_for_a_model_that_cannot_think(ollama, confer):
    ollama.respond = lambda call: Reply('"x" does not support thinking', status=400) if "think" in call.body else None
    assert "does not take effort" in confer(effort="max").warnings[0]
    assert [call.body.get("think") for call in ollama.calls] == ["high", None]


@pytest.mark.parametrize(
    ("reply", "failure"),
    [
        (Reply(CLEAN, "error"), "server"),
        (Reply(CLEAN, "cut"), "stream_cut"),
        (Reply(CLEAN, "drop"), "stream_cut"),
        (Reply(CLEAN, "truncated"), "truncated"),
        (Reply(CLEAN, "unload"), "server"),
        (Reply("context deadline exceeded", status=500), "server"),
    ],
)
def test_a_fault_never_approves(ollama, repo, review, reply, failure):
    ollama.respond = lambda call: reply
    result = review(retries=0)
    assert (result.verdict, result.reviews[0].failure) == ("incomplete", failure)
