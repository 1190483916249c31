"""The `tool_invoke` event."""

import asyncio
import json
import re

import pytest

import crosscheck
from tests.server.hosts import ask, hosting, until, until_ended


def test_each_request_emits_one_event_and_none_holds_a_value(release, panel, configure):
    emitter, requests = crosscheck.RecordingEmitter(), []

    async def script(client):
        configure("job_wait_seconds = 600")
        pong = await client.call_tool("ping", {"echo": "private"})
        await ask(client, "delegate", tool_call="confer", via="gemini", args={"question": "private"})
        await ask(client, "private words", **{"private words": 1})
        abandoned = asyncio.create_task(ask(client, "confer", question="private", providers="openai"))
        await until(lambda: panel.calls_for(vendor="openai"))
        abandoned.cancel()
        await until(lambda: len(emitter.events) == 4)
        configure("job_wait_seconds = 0.05")
        running = await ask(client, "confer", question="private")
        configure("job_wait_seconds = 600")
        release.set()
        await until_ended(client, running)
        requests.append(pong.content[0].text)

    hosting(script, emitter=emitter)
    ping, _, unknown, cancelled, running, _ = emitter.events
    assert [event["tool"] for event in emitter.events] == ["ping", "delegate", "?", "confer", "confer", "job"]
    assert "private" not in json.dumps(emitter.events)
    assert re.fullmatch(r"[0-9a-f]{8}", ping.pop("id")) and ping.pop("duration_ms") >= 0
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", ping.pop("started_at"))
    assert ping == {
        "event": "tool_invoke",
        "tool": "ping",
        "status": "ok",
        "args_keys": ["echo"],
        "result_keys": sorted(json.loads(requests[0])),
        "envelope_bytes": len(requests[0]),
    }
    assert (unknown["status"], unknown["error_code"]) == ("ok", "INVALID_ARGUMENT")
    assert (cancelled["status"], cancelled["error_message"]) == ("error", "cancelled")
    assert "job_id" in running["result_keys"]


def test_an_exception_is_an_error_event_with_a_short_redacted_message():
    class Broken:
        @property
        def name(self):
            raise RuntimeError("for ada@example.com " + "x" * 900)

    emitter = crosscheck.RecordingEmitter()
    error = hosting(lambda client: ask(client, "confer", question="q"), backends=[Broken()], emitter=emitter)
    (event,) = emitter.events
    assert (error["error_code"], event["status"], len(event["error_message"])) == ("INTERNAL", "error", 512)
    assert event["error_message"].startswith("RuntimeError: for [REDACTED_EMAIL]")


@pytest.mark.parametrize(("mode", "printed", "written"), [("", 2, 0), ("off", 0, 0), ("file", 0, 2), ("both", 2, 2)])
def test_sinks(mode, printed, written, tmp_path, monkeypatch, capfd):
    path = tmp_path / "new" / "events.jsonl"
    monkeypatch.setenv("CROSSCHECK_EVENTS", mode)
    monkeypatch.setenv("CROSSCHECK_EVENTS_PATH", str(path))
    for _ in range(2):
        hosting(lambda client: ask(client, "ping"))
    out, err = capfd.readouterr()
    lines = path.read_text().splitlines() if path.exists() else []
    assert (out, len(err.splitlines()), len(lines)) == ("", printed, written)
    assert all(json.loads(line)["tool"] == "ping" for line in [*lines, *err.splitlines()])


def test_a_broken_sink_fails_no_call_and_a_missing_one_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("CROSSCHECK_EVENTS", "file")
    with pytest.raises(crosscheck.CrosscheckError, match="CROSSCHECK_EVENTS_PATH"):
        crosscheck.Runtime(door="mcp")
    monkeypatch.setenv("CROSSCHECK_EVENTS_PATH", str(tmp_path))
    assert hosting(lambda client: ask(client, "ping"))["pong"] == "pong"


def test_the_emitter_can_be_read_and_replaced():
    first, second = crosscheck.RecordingEmitter(), crosscheck.RecordingEmitter()

    async def run():
        async with crosscheck.Runtime(emitter=first) as runtime:
            await crosscheck.ping.call(runtime, {})
            assert runtime.emitter is first
            runtime.emitter = second
            await crosscheck.ping.call(runtime, {"echo": "hi"})

    asyncio.run(run())
    assert [[event["args_keys"] for event in each.events] for each in (first, second)] == [[[]], [["echo"]]]
