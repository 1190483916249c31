"""The vendors' SDKs judge both our mock's streams and our requests, so neither is only our own opinion."""

import importlib
import json
import re
from pathlib import Path
from typing import get_args

import anthropic
import groq
import openai
import pytest
from anthropic.types import RawMessageStreamEvent, StopReason
from anthropic.types.message_create_params import MessageCreateParamsStreaming
from google import genai
from google.genai import errors as gemini_errors
from google.genai import types as gemini_types
from groq.types.chat.completion_create_params import CompletionCreateParams as GroqParams
from openai.lib._pydantic import _ensure_strict_json_schema
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
from pydantic import TypeAdapter

import crosscheck
from crosscheck.backends.wire import anthropic as our_anthropic
from crosscheck.backends.wire import gemini as our_gemini
from crosscheck.engine.structured import json_reader
from harness.model_server import Reply

TEXT = "Ünïcode and a reply long enough to come in more than one piece, with a\nline break. " * 2
MESSAGES = [{"role": "system", "content": "s"}, {"role": "user", "content": "u"}]


def ask_anthropic(server):
    client = anthropic.Anthropic(base_url=server.base_url("anthropic"), api_key="dummy", max_retries=0)
    request = {"model": "m", "max_tokens": 9, "system": "s", "messages": MESSAGES[1:]}
    for event in client.messages.create(**request, stream=True):
        TypeAdapter(RawMessageStreamEvent).validate_python(event.to_dict())
    with client.messages.stream(**request) as stream:
        message = stream.get_final_message()
    usage = message.usage
    return (
        message.content[-1].text,
        message.stop_reason,
        usage.input_tokens + usage.cache_read_input_tokens,
        usage.output_tokens,
    )


def ask_openai(server):
    client = openai.OpenAI(
        base_url=server.base_url("openai"), api_key="dummy", max_retries=0, _strict_response_validation=True
    )
    stream = client.chat.completions.create(
        model="m", messages=MESSAGES, stream=True, stream_options={"include_usage": True}
    )
    *chunks, last = stream
    text = "".join(chunk.choices[0].delta.content or "" for chunk in chunks)
    return text, chunks[-1].choices[0].finish_reason, last.usage.prompt_tokens, last.usage.completion_tokens


def gemini_client(server):
    return genai.Client(api_key="dummy", http_options={"base_url": server.base_url("gemini"), "api_version": "v1beta"})


def ask_gemini(server):
    with gemini_client(server) as client:
        chunks = list(
            client.models.generate_content_stream(model="m", contents="u", config={"system_instruction": "s"})
        )
    usage = chunks[-1].usage_metadata
    output = usage.candidates_token_count + usage.thoughts_token_count
    return (
        "".join(chunk.text or "" for chunk in chunks),
        chunks[-1].candidates[0].finish_reason,
        usage.prompt_token_count,
        output,
    )


@pytest.mark.parametrize(
    ("ask", "ending", "reason"),
    [
        (ask_anthropic, "done", "end_turn"),
        (ask_anthropic, "truncated", "max_tokens"),
        (ask_anthropic, "refusal", "refusal"),
        (ask_openai, "done", "stop"),
        (ask_openai, "truncated", "length"),
        (ask_openai, "refusal", "stop"),
        (ask_gemini, "done", gemini_types.FinishReason.STOP),
        (ask_gemini, "truncated", gemini_types.FinishReason.MAX_TOKENS),
        (ask_gemini, "refusal", gemini_types.FinishReason.SAFETY),
    ],
)
def test_the_sdks_accept_the_mock_streams(server, ask, ending, reason):
    server.respond = lambda call: Reply(TEXT, ending, cached_tokens=100)
    assert ask(server) == (TEXT, reason, 1000, 200)


@pytest.mark.parametrize(
    ("ask", "reply", "error"),
    [
        (ask_anthropic, Reply("Bad", status=401), anthropic.AuthenticationError),
        (ask_anthropic, Reply("Bad", status=429), anthropic.RateLimitError),
        (ask_anthropic, Reply(TEXT, "error"), anthropic.APIStatusError),
        (ask_openai, Reply("Bad", status=401), openai.AuthenticationError),
        (ask_openai, Reply("Bad", status=500), openai.InternalServerError),
        (ask_openai, Reply(TEXT, "error"), openai.APIError),
        (ask_gemini, Reply("Bad", status=429), gemini_errors.ClientError),
        (ask_gemini, Reply(TEXT, "error"), gemini_errors.ServerError),
    ],
)
def test_the_sdks_read_the_mock_errors_as_errors(server, ask, reply, error):
    server.respond = lambda call: reply
    with pytest.raises(error, match=r"Bad|Overloaded"):
        ask(server)


def test_the_groq_sdk_accepts_the_mock_streamed_and_whole(server):
    server.respond = lambda call: Reply(TEXT)
    client = groq.Groq(base_url=server.base_url("groq"), api_key="dummy", _strict_response_validation=True)
    chunks = list(client.chat.completions.create(model="m", messages=MESSAGES, stream=True))
    assert chunks[-1].x_groq.usage.completion_tokens == 200
    assert client.chat.completions.create(model="m", messages=MESSAGES).choices[0].message.content == TEXT


def fully_validated(params_type, body):
    """What is left of a body after the SDK's type has read it: unknown keys drop out, and bad values raise."""

    def drained(value):
        if isinstance(value, dict):
            return {key: drained(item) for key, item in value.items()}
        return value if isinstance(value, str | int | float | None) else [drained(item) for item in value]

    adapter = TypeAdapter(params_type)  # kept alive: iterables are validated lazily
    return drained(adapter.validate_python(body))


@pytest.fixture
def requests_of(server, keys, repo, review, confer):
    def send(vendor):
        keys(vendor)
        review(effort="max")
        confer()
        return list(server.calls)

    return send


@pytest.mark.parametrize(
    ("vendor", "params_type"),
    [("anthropic", MessageCreateParamsStreaming), ("openai", CompletionCreateParamsStreaming), ("groq", GroqParams)],
)
def test_our_requests_fit_the_sdk_request_types(requests_of, vendor, params_type):
    structured, plain = requests_of(vendor)
    assert structured.schema and not plain.schema
    for call in (structured, plain):
        assert fully_validated(params_type, call.body) == call.body
    assert fully_validated(params_type, plain.body | {"made_up": 1}) == plain.body


def test_the_gemini_sdk_sends_the_same_request_as_we_do(server, requests_of):
    ours, _ = requests_of("gemini")
    config = gemini_types.GenerateContentConfig.model_validate(ours.body["generationConfig"])
    config.system_instruction = ours.system
    with gemini_client(server) as client:
        list(client.models.generate_content_stream(model=ours.model, contents=ours.user, config=config))
    theirs = server.calls[-1]
    theirs.body["systemInstruction"].pop("role")
    # The SDK leaves this one key in snake case, and the API takes either.
    assert json.loads(json.dumps(theirs.body).replace("thinking_level", "thinkingLevel")) == ours.body
    assert (theirs.path, "x-goog-api-key" in theirs.headers) == (ours.path, "x-goog-api-key" in ours.headers)


def test_every_finish_reason_that_can_end_a_text_reply_is_known():
    assert set(get_args(StopReason)) - set(our_anthropic.ENDINGS) == {"tool_use", "pause_turn"}
    unlisted = {reason.value for reason in gemini_types.FinishReason} - set(our_gemini.ENDINGS)
    unexplained = {reason for reason in unlisted if not re.search("IMAGE|TOOL|FUNCTION|SIGNATURE", reason)}
    assert unexplained == {"FINISH_REASON_UNSPECIFIED", "OTHER", "MALFORMED_RESPONSE"}


def reply_types():
    """Every type that the source hands to `json_reader` by name."""
    root = Path(crosscheck.__file__).parent
    for path in root.rglob("*.py"):
        for name in re.findall(r"json_reader\((_?[A-Z]\w+)", path.read_text(encoding="utf-8")):
            module = ".".join(path.relative_to(root.parent).with_suffix("").parts)
            yield getattr(importlib.import_module(module), name)


def test_our_schemas_need_no_repair_by_the_sdks():
    schemas = [json_reader(reply_type).schema for reply_type in reply_types()]
    assert len(schemas) >= 10
    for schema in schemas:
        text = json.dumps(schema)
        copy = json.loads(text)
        assert _ensure_strict_json_schema(copy, path=(), root=copy) == schema
        # Anthropic's SDK drops a `type` that an `enum` makes redundant; Gemini needs it.
        without_it = json.loads(text.replace('"type": "string", "enum"', '"enum"'))
        assert anthropic.transform_schema(json.loads(text)) == without_it
        assert '"properties": {}' not in text, "no vendor's strict mode has objects with free keys"
        assert not re.search(r'"(reasoning|thinking|thoughts)":', text), "Claude refuses to hand over its reasoning"
