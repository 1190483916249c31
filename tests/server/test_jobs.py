"""Calls that outlast a host's patience, and calls that it gives up on."""

import asyncio
import os
import stat
import sys
import time
from contextlib import suppress

import pytest

import crosscheck
from crosscheck.engine.jobs import MAX_IN_FLIGHT, Ending
from crosscheck.settings.environment import Environment
from crosscheck.store.jobs import MAX_KEPT
from harness.model_server import Reply
from harness.processes import survivors
from harness.stand_ins import StandIns
from tests.server.hosts import ask, hosting, until, until_ended


@pytest.fixture
def folder(sealed):
    return Environment(os.environ).data_folder / "jobs"


async def half_answered(client):
    state = await ask(client, "confer", question="q", providers=["gemini", "openai"])
    while not state.get("arrived"):
        state = await ask(client, "job", job_id=state["job_id"])
    return state


def test_a_slow_call_shows_what_has_arrived_and_delivers_even_if_a_wait_is_cancelled(release, panel, configure):
    messages = []

    async def on_progress(progress, total, message):
        messages.append(message)

    async def script(client):
        running = await half_answered(client)
        configure("job_wait_seconds = 600")
        given_up = asyncio.create_task(ask(client, "job", job_id=running["job_id"]))
        waiting = asyncio.create_task(
            client.call_tool("job", {"job_id": running["job_id"]}, progress_callback=on_progress)
        )
        await ask(client, "ping")
        given_up.cancel()
        await ask(client, "ping")
        release.set()
        return running, (await waiting).structured_content, await ask(client, "job", job_id=running["job_id"])

    running, done, again = hosting(script)
    assert running["arrived"] == [{"provider": "gemini", "task": "confer", "response": "gemini on q"}]
    assert (running["status"], running["pending"], "result" in running) == ("running", ["openai (confer)"], False)
    assert [answer["response"] for answer in done["result"]["answers"]] == ["gemini on q", "openai on q"]
    assert (done["status"], done["job_outcome"], again["result"]) == ("done", "ok", done["result"])
    assert messages == ["openai (confer): done"] and len(panel.calls) == 2


def test_a_job_that_fails_gives_the_error_that_the_call_would_have(release, panel, refusal):
    panel.respond = lambda call: release.wait(60) and Reply("No credit.", status=401)

    async def script(client):
        running = await ask(client, "confer", question="q", providers="openai")
        release.set()
        return running["job_id"], await until_ended(client, running)

    job_id, error = hosting(script)
    assert error["error_code"] == "ALL_PROVIDERS_FAILED" and "No credit" in error["answers"][0]["error"]
    assert refusal("job", job_id).as_result("job") == error


def test_the_command_line_waits_for_a_running_servers_job_and_python_reads_it_later(release, cli, call, folder):
    async def script(client):
        job_id = (await half_answered(client))["job_id"]
        following = asyncio.create_task(crosscheck.job(job_id))
        await ask(client, "job", job_id=job_id)
        assert not following.done()
        release.set()
        return await following

    followed = hosting(script)
    assert call("job", followed.job_id) == followed and followed.result["answers"][1]["response"] == "openai on q"
    shown = cli("job", followed.job_id)
    assert shown.code == 0 and "response: openai on q" in shown.out and "done · confer" in shown.out
    assert sys.platform == "win32" or stat.S_IMODE(folder.stat().st_mode) == 0o700


def test_another_process_can_cancel_a_job_and_keeps_what_had_arrived(release, cli):
    async def script(client):
        job_id = (await half_answered(client))["job_id"]
        shown = await asyncio.to_thread(cli, "job", job_id, "--action", "cancel")
        return shown, await ask(client, "job", job_id=job_id)

    shown, state = hosting(script)
    assert shown.code == 1 and "gemini on q" in shown.out and "No answer from: openai (confer)" in shown.out
    assert (state["status"], state["job_outcome"], "result" in state) == ("cancelled", "incomplete", False)


@pytest.mark.skipif(sys.platform != "linux", reason="looks in /proc")
@pytest.mark.parametrize("as_job", [False, True], ids=["request", "job"])
def test_cancelling_hangs_up_on_the_vendor_and_ends_the_programs(as_job, configure, allow_port, monkeypatch):
    configure(f"job_wait_seconds = {0.05 if as_job else 600}")
    lanes, connection = StandIns().install("claude", hang=True), []

    async def vendor(reader, writer):
        connection.append("open")
        with suppress(ConnectionError):
            await reader.read()
        connection.append("closed")
        writer.close()

    async def script(client):
        calling = asyncio.create_task(ask(client, "confer", question="q", providers=["claude", "openai"]))
        await until(lambda: connection and lanes.runs("claude"))
        if as_job:
            stopping = await ask(client, "job", job_id=(await calling)["job_id"], action="cancel")
            assert (await until_ended(client, stopping))["status"] == "cancelled"
        calling.cancel()
        await until(lambda: "closed" in connection and not survivors(os.environ["HOME"]))

    async def run():
        async with await asyncio.start_server(vendor, "127.0.0.1") as listening:
            allow_port(port := listening.sockets[0].getsockname()[1])
            monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{port}")
            monkeypatch.setenv("OPENAI_API_KEY", "dummy-key")
            await asyncio.to_thread(hosting, script)

    asyncio.run(run())


def test_a_result_is_delivered_when_it_cannot_be_written(release, folder):
    folder.parent.mkdir(parents=True)
    folder.write_text("in the way")

    async def script(client):
        running = await half_answered(client)
        release.set()
        await until_ended(client, running)
        return await ask(client, "job", job_id=running["job_id"])

    assert len(hosting(script)["result"]["answers"]) == 2


def test_old_jobs_expire_and_only_so_many_are_kept(release, folder, refusal):
    async def script(client):
        running = await half_answered(client)
        release.set()
        return (await until_ended(client, running))["job_id"]

    old = hosting(script)
    os.utime(folder / f"{old}.json", (0, time.time() - 25 * 3600))
    assert refusal("job", old).code == "NOT_FOUND"
    for number in range(MAX_KEPT):
        (folder / f"{number:024}.json").touch()

    async def long_result(client):
        return (await until_ended(client, await ask(client, "ping", echo="x" * 50_000))).get("shortened")

    hosting(long_result)
    assert not (folder / f"{old}.json").exists() and len(list(folder.glob("*.json"))) == MAX_KEPT


def test_only_so_many_calls_run_at_once():
    async def hang(listen):
        await asyncio.sleep(600)
        return Ending({})

    async def run():
        async with crosscheck.Runtime(door="mcp") as runtime:
            first, *_ = [runtime.jobs.start("confer", 8000, hang) for _ in range(MAX_IN_FLIGHT)]
            with pytest.raises(crosscheck.CrosscheckError, match="running already"):
                runtime.jobs.start("confer", 8000, hang)
            first.stop()
            await first.finishes_within(None)
            runtime.jobs.start("confer", 8000, hang)

    asyncio.run(run())


def test_a_job_can_be_cancelled_while_config_drift_blocks_everything_else(release, configure, call):
    configure("job_wait_seconds = 0.05\nconfig_pinning.reject_drift = true")
    call("config_pin", "set")

    async def script(client):
        state = await ask(client, "confer", question="Q?", providers=["openai"])
        configure("config_pinning.reject_drift = true")
        assert (await ask(client, "confer", question="Q?"))["error_code"] == "CONFIG_PIN_DRIFT_BLOCKED"
        return await ask(client, "job", job_id=state["job_id"], action="cancel")

    assert hosting(script)["status"] == "cancelled"
