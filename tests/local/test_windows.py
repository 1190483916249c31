"""A model sees the whole prompt, or the call fails and says why."""

import pytest

from crosscheck import CrosscheckError
from harness.local_servers import Model
from harness.model_server import Reply

LINE = "total = total + price * 12\n"
CUTS = {"refuses": None, "keeps a window": lambda window: window, "keeps half": lambda window: window // 2 + 3}


def failure(confer, **arguments):
    with pytest.raises(CrosscheckError) as raised:
        confer(**arguments)
    (answer,) = raised.value.details["answers"]
    assert answer["response"] is None
    return answer["failure"], answer["error"]


def windows(server):
    return [call.body["options"]["num_ctx"] for call in server.calls]


def test_ollama_gets_a_window_for_the_prompt_and_the_reply(ollama, confer):
    ollama.models = [Model(window=262_144, loaded=None)]
    confer()
    confer(context=LINE * 4000)
    assert windows(ollama) == [16_384, 65_536]
    assert [ollama.calls[0].body[key] for key in ("truncate", "shift")] == [False, False]
    assert ollama.calls[0].body["options"]["num_predict"] == 8192


def test_ollama_is_not_made_to_reload_a_model_that_has_room(ollama, confer):
    ollama.models = [Model(loaded=20_000)]
    confer()
    assert windows(ollama) == [20_000]


def test_the_users_own_output_cap_is_obeyed(start, confer):
    server = start("llama_cpp", settings="max_output_tokens = 20000")
    server.models = [Model(loaded=131_072)]
    confer()
    assert server.calls[0].body["max_tokens"] == 20_000


@pytest.mark.parametrize("cut", CUTS)
def test_ollama_is_asked_again_when_the_estimate_was_too_low(ollama, confer, cut):
    ollama.behaviour.bytes_per_token, ollama.behaviour.cuts_to = 1, CUTS[cut]
    result = confer(context=LINE * 700)
    assert windows(ollama) == [16_384, 32_768] and "larger window" in result.warnings[0]
    assert result.answers[0].response


@pytest.mark.parametrize("cut", CUTS)
def test_ollama_fails_when_even_its_largest_window_is_too_small(ollama, confer, cut):
    ollama.behaviour.bytes_per_token, ollama.behaviour.cuts_to = 1, CUTS[cut]
    kind, message = failure(confer, context=LINE * 1500)
    assert (kind, windows(ollama)) == ("too_large", [32_768]) and "32,768 tokens" in message


@pytest.mark.parametrize("name", ["lm_studio", "llama_cpp"])
def test_the_loaded_window_counts_and_not_the_models_limit(start, confer, name):
    server = start(name)
    assert "16,384" in failure(confer, context=LINE * 2000)[1] and not server.calls
    server.behaviour.bytes_per_token = 1
    kind, message = failure(confer, context=LINE * 700)
    assert (kind, len(server.calls)) == ("too_large", 1) and "load it with" in message


def test_a_window_smaller_than_the_server_said_is_noticed(local, confer):
    local.behaviour.real_window, local.behaviour.cuts_to = 2048, CUTS["keeps a window"]
    assert "the server cut the prompt" in failure(confer, context=LINE * 1000)[1]


def test_a_reply_that_pushed_the_prompt_out_of_the_window_is_not_used(local, confer):
    local.respond = lambda call: Reply("Fine.", completion_tokens=40_000)
    assert failure(confer)[0] == "too_large"


def test_text_that_takes_few_tokens_is_not_mistaken_for_a_cut(local, confer):
    local.behaviour.bytes_per_token = 25
    assert confer(context=f"{' ' * 120}x\n" * 300).answers[0].response


def test_a_server_that_counts_nothing_is_not_taken_at_its_word(local, confer):
    local.respond = lambda call: Reply("Fine.", prompt_tokens=0)
    assert "counted no tokens" in confer(context=LINE * 1300).warnings[0]


def test_a_large_change_is_reviewed_in_parts_that_fit(local, repo, review):
    local.models = [Model(window=4096, loaded=4096)]
    repo.write({f"module_{number}.py": LINE * 60 for number in range(6)})
    result = review()
    assert (result.verdict, len(result.coverage.reviewed)) == ("approve", 7) and len(local.calls) > 1
