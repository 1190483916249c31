"""Streams in every wire format: cut short, reordered and with fields of the wrong type."""

import asyncio
import json

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crosscheck.backends.api_call import Route, send
from crosscheck.backends.backend import Context, Prompt, Request
from crosscheck.backends.wire import anthropic, gemini, openai
from crosscheck.system.http import Http
from harness import wire_formats
from harness.model_server import Call, Reply
from tests.malformed import replace_a_field

WIRES = {"anthropic": anthropic, "openai": openai, "gemini": gemini}
TEXT = "Long enough to come in more than one piece, with é, 语 and \u2028 in it. " * 2
few = settings(max_examples=80)


def events_of(wire, ending="done"):
    call = Call(wire, wire, "", {}, {}, "m", "", "", None)
    reply = Reply(TEXT, ending, extra_usage={"cost": 0.5})
    return json.loads(json.dumps([data for _, data in wire_formats.events(call, reply) if data != "[DONE]"]))


def stream_of(events):
    return "".join(f": keep-alive\n\ndata: {json.dumps(event)}\n\n" for event in events).encode()


@pytest.fixture
def complete(server):
    async def exchange(wire, stream):
        server.respond = lambda call: Reply(raw=stream, headers={"content-type": "text/event-stream"})
        route, http = Route(f"{server.base_url('any')}/chat/completions", WIRES[wire], {}, None), Http()
        body = {"model": "m", "messages": [{"content": ""}]}
        completion = await send(http, route, Request(Prompt("", ""), "m", 9), body, Context(lambda size: None, None))
        await http.close()
        return completion

    return lambda wire, stream: asyncio.run(exchange(wire, stream))


@few
@given(st.sampled_from(list(WIRES)), st.data())
def test_a_stream_that_is_cut_anywhere_fails_or_holds_the_whole_answer(complete, wire, data):
    stream = stream_of(events_of(wire))
    completion = complete(wire, stream[: data.draw(st.integers(0, len(stream)))])
    assert completion.failure or completion.text == TEXT


@few
@given(st.sampled_from(list(WIRES)), st.sampled_from(["done", "truncated", "refusal", "error"]), st.data())
def test_a_field_of_any_type_gives_a_completion_that_can_be_stored(complete, wire, ending, data):
    events = events_of(wire, ending)
    replace_a_field(events, data)
    completion = complete(wire, stream_of(events))
    assert msgspec.msgpack.encode(completion)  # like SQLite, it takes only 64 bits and whole characters
    assert completion.failure or ending in ("done", "refusal")


def chunk(text, reason=None):
    return {"choices": [{"delta": {"content": text}, "finish_reason": reason}]}


@pytest.mark.parametrize(
    ("wire", "events", "failure"),
    [
        ("openai", [chunk("A", "eos")], None),
        ("openai", [chunk("A", "stop"), chunk("")], None),
        ("openai", [chunk("A", "length"), chunk("", "stop")], "truncated"),
        ("openai", [chunk("A", "stop"), chunk("", "content_filter")], "refusal"),
        ("openai", [chunk("A", "stop"), chunk("nd then")], "stream_cut"),
        ("openai", [chunk({}), chunk("A", "stop")], "server"),
        ("gemini", [{"candidates": [{"content": {"parts": [{"text": ["A"]}, {"text": "B"}]}}]}], "server"),
        (
            "anthropic",
            [{"type": "message_delta", "delta": {"stop_reason": "refusal", "stop_details": {"category": 1}}}],
            "server",
        ),
    ],
)
def test_odd_streams(complete, wire, events, failure):
    found = complete(wire, stream_of(events)).failure
    assert (found and found.kind) == failure


def test_counts_beyond_belief_are_unknown(complete):
    completion = complete("openai", stream_of([chunk("A", "stop") | {"usage": {"prompt_tokens": 1e30, "cost": 1e300}}]))
    assert (completion.failure, completion.tokens, completion.cost_usd) == (None, None, None)
