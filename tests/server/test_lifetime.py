"""Servers whose host goes away, that are killed, and that share a database."""

import json
import os
import sqlite3
import sys
from contextlib import ExitStack, closing

import pytest

from crosscheck.server.app import MAX_MESSAGE_BYTES
from crosscheck.system.temporary import TemporaryFolder
from harness.model_server import Reply
from harness.processes import survivors
from harness.stand_ins import StandIns
from tests.server.hosts import BareHost


@pytest.mark.skipif(sys.platform != "linux", reason="looks in /proc")
@pytest.mark.parametrize("how", ["its pipes close", "SIGTERM"])
def test_the_server_exits_with_its_host_and_leaves_no_program_behind(panel, configure, call, how):
    configure("job_wait_seconds = 0.01")
    StandIns(panel).install("claude")
    panel.respond = lambda call: Reply(delay=600)
    with BareHost() as server:
        server.call(1, "confer", question="job", providers=["claude", "openai"])
        job_id = server.result()["job_id"]
        configure("job_wait_seconds = 600")
        server.call(2, "confer", question="request", providers=["claude", "openai"])
        panel.wait_for_calls(4)
        if how == "SIGTERM":
            server.terminate()
            assert all(json.loads(line)["jsonrpc"] == "2.0" for line in server.stdout)
        else:
            server.stdout.close()
            server.call(3, "ping")
            server.stdin.close()
        assert server.wait(timeout=20) == (143 if how == "SIGTERM" else 0)
        assert b"Traceback" not in server.stderr.read()
    assert not survivors(os.environ["HOME"])
    assert call("job", job_id).status == "interrupted"


@pytest.mark.skipif(sys.platform != "linux", reason="looks in /proc")
def test_the_programs_of_a_killed_server_end_and_the_next_run_removes_only_its_folders(panel, cli, sealed):
    StandIns(panel).install("claude")
    panel.respond = lambda call: Reply(delay=600) if "slow" in call.user else None
    (sealed / "tmp/crosscheck-my-own").mkdir()
    with BareHost() as server, TemporaryFolder("live") as in_use:
        server.call(1, "confer", question="slow", providers="claude")
        panel.wait_for_calls(1)
        server.kill()
        assert not survivors(os.environ["HOME"], patience=20)
        assert list(sealed.glob("tmp/crosscheck-lane-*"))
        assert cli("confer", "quick", "--providers", "claude").code == 0
        assert {path.name for path in sealed.glob("tmp/*")} == {"crosscheck-my-own", in_use.name}


def test_four_servers_on_one_database_lose_nothing_even_if_one_is_killed(panel, configure, tmp_path, call):
    path, each = tmp_path / "shared.sqlite", 15
    shared = f"storage.db_path = {json.dumps(str(path))}"
    configure(shared)
    panel.respond = lambda call: Reply(delay=600) if (call.vendor, call.user) == ("openai", "last") else None
    with ExitStack() as stack:
        servers = [stack.enter_context(BareHost()) for _ in range(4)]
        for number in range(1, each + 1):
            for server in servers:
                server.call(number, "confer", question=f"q{number} of {server.pid}", providers="openai")
        assert not any(server.result().get("warnings") for server in servers for _ in range(each))
        configure(f"{shared}\njob_wait_seconds = 0.3")
        servers[0].call(99, "confer", question="last", providers=["gemini", "openai"])
        while not (state := servers[0].result()).get("arrived"):
            servers[0].call(100, "job", job_id=state["job_id"])
        servers[0].kill()
        servers[0].wait()
        servers[1].call(99, "job", job_id=state["job_id"])
        left = servers[1].result()
    assert (left["status"], left["arrived"]) == ("interrupted", state["arrived"])
    with closing(sqlite3.connect(path)) as database:
        tables = ("tool_calls", "calls", "replies")
        counts = [database.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in tables]
        assert database.execute("PRAGMA integrity_check").fetchone() == ("ok",)
    assert counts == [4 * each, 4 * each + 1, 4 * each + 1]
    assert call("confer", "last", providers="gemini").answers[0].cache_hit


def test_a_ping_overtakes_a_backlog_of_calls():
    with BareHost() as server:
        calls = ({"id": n, "method": "tools/call", "params": {"name": "ping"}} for n in range(1, 51))
        lines = (json.dumps({"jsonrpc": "2.0"} | each) + "\n" for each in [*calls, {"id": 51, "method": "ping"}])
        server.stdin.write("".join(lines).encode())
        order = [json.loads(server.stdout.readline())["id"] for _ in range(52)]
        assert order[0] == 0 and order.index(51) < order.index(50)


def test_a_message_that_is_too_large_is_refused_by_its_id_and_the_next_is_served():
    params = {"name": "ping", "arguments": {"id": 8, "echo": "x" * MAX_MESSAGE_BYTES, "last": {"id": 9}}}
    with BareHost() as server:
        server.stdout.readline()
        server.send(id=1, method="tools/call", params=params)
        server.send(method="tools/call", params=params, id="two")
        server.call(3, "ping")
        responses = [json.loads(server.stdout.readline()) for _ in range(3)]
    assert [each["id"] for each in responses] == [1, "two", 3]
    assert "larger than 16,000,000 bytes" in responses[1]["error"]["message"] and "result" in responses[2]
