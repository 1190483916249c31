"""Ollama's stream of JSON lines, however the network breaks it up and whatever is in it."""

import asyncio
import itertools
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crosscheck.backends.api_call import Route, send
from crosscheck.backends.backend import Context, Prompt, Request
from crosscheck.backends.wire import ollama
from crosscheck.system.http import Http
from harness.local_servers import ollama_lines
from harness.model_server import Reply

TEXT = st.text(st.sampled_from('ab"\\{}\n\r \x85\u2028\u2029é语😀'), max_size=30)
JSON = st.recursive(
    st.sampled_from([None, True, 0, -1, 1e300, "", "stop", "x"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["content", "code"]), inner),
    max_leaves=3,
)
FIELDS = ["model", "message", "done", "done_reason", "error", "prompt_eval_count", "eval_count"]
few = settings(max_examples=60)


@pytest.fixture
def complete(allow_port):
    """What is made of a response that arrives in these chunks."""

    async def exchange(chunks):
        async def answer(reader, writer):
            await reader.readuntil(b"\r\n\r\n{}")
            writer.write(b"HTTP/1.1 200 OK\r\ncontent-type: application/x-ndjson\r\ntransfer-encoding: chunked\r\n\r\n")
            writer.write(b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in [*filter(None, chunks), b""]))
            writer.close()

        async with await asyncio.start_server(answer, "127.0.0.1", 0) as server:
            port, http = server.sockets[0].getsockname()[1], Http()
            allow_port(port)
            route = Route(f"http://127.0.0.1:{port}/api/chat", ollama, {}, None)
            completion = await send(http, route, Request(Prompt("", ""), "m", 9), {}, Context(lambda size: None, None))
            await http.close()
            return completion

    return lambda chunks: asyncio.run(exchange(chunks))


@few
@given(TEXT, st.integers(1, 9), st.sets(st.integers(0, 900)), st.sampled_from([b"\n", b"\r\n", b"\n\n"]), st.booleans())
def test_the_text_survives_any_chunking(complete, text, piece, cuts, newline, ends_with_newline):
    stream = newline.join(line[:-1] for line in ollama_lines("m", Reply(text), piece)) + newline * ends_with_newline
    completion = complete([stream[start:end] for start, end in itertools.pairwise([0, *sorted(cuts), None])])
    assert (completion.text, completion.failure, completion.tokens.prompt) == (text, None, 1000)


@few
@given(TEXT, st.data())
def test_a_stream_that_stops_early_is_a_failure(complete, text, data):
    stream = b"".join(ollama_lines("m", Reply(text), 8))
    assert complete([stream[: data.draw(st.integers(0, len(stream) - 2))]]).failure


@few
@given(st.lists(st.dictionaries(st.sampled_from(FIELDS), JSON) | JSON, max_size=3), st.booleans())
def test_nonsense_never_crashes_and_only_a_clean_stop_succeeds(complete, events, stops):
    events = [*events, *([{"done": True, "done_reason": "stop"}] if stops else [])]
    completion = complete([json.dumps(event).encode() + b"\n" for event in events])
    assert isinstance(completion.text, str)
    if completion.failure is None:
        assert any(event.get("done_reason") == "stop" for event in events)
        assert not any(event.get("error") for event in events)
