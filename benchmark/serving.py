"""Calls to a server that is already running."""

import json
import subprocess
import time
from statistics import median

from benchmark.bench import MODEL_SECONDS, ONE_CALL, THREE_VENDORS, Row
from harness.model_server import Reply, agreeable
from harness.sealed import installed

_AT_ONCE = 200
_RAISED_BOUND = f"rate_limits.openai.max_concurrency = {_AT_ONCE}"


def confer(bench):
    bench.env |= bench.server.env("xai", "mistral", "groq", "deepseek")
    with bench.mcp() as client:
        seconds = bench.median(lambda: client.seconds_to_call("confer", question="Shard it?", fresh=True))
        yield Row("`confer` over MCP, 7 models", seconds, baseline=ONE_CALL, at_most=1.025)
        bench.answer_with(lambda call: Reply("Late.", delay=10) if call.vendor == "gemini" else None)
        arguments = {"question": "Shard it?", "providers": THREE_VENDORS, "quorum": 2, "fresh": True}
        seconds = bench.median(lambda: client.seconds_to_call("confer", **arguments))
        yield Row("`confer` over MCP, a 10 s straggler, quorum 2 of 3", seconds, baseline=ONE_CALL, at_most=1.1)


def debate(bench):
    with bench.mcp() as client:
        seconds = bench.median(lambda: client.seconds_to_call("debate", topic="Shard it?", fresh=True))
    baseline = "four model calls", 4 * MODEL_SECONDS
    yield Row("`debate` over MCP, 3 models, 3 rounds and a synthesis", seconds, baseline=baseline, at_most=4.1)


def concurrent_calls(bench):
    bench.configure(_RAISED_BOUND)

    def with_pings():
        started = time.monotonic()
        waiting = {_start_confer(client) for _ in range(_AT_ONCE)}
        waits = []
        while waiting:
            sent, ping = time.monotonic(), client.start("ping", {})
            while (answered := client.next_result()[0]) != ping:
                waiting.remove(answered)
            waits.append((time.monotonic() - sent) * 1000)
            time.sleep(0.005)
        return time.monotonic() - started, max(waits)

    with bench.mcp() as client:
        seconds, slowest_ping = map(median, zip(*bench.repeat(with_pings), strict=True))
    yield Row(f"{_AT_ONCE} `confer` calls at once on one connection", seconds, baseline=ONE_CALL, at_most=2.0)
    yield Row("The slowest `ping` meanwhile", slowest_ping, "ms", at_most=50)


def memory(bench):
    bench.configure(_RAISED_BOUND)
    bench.server.respond = agreeable

    def megabytes_after(calls):
        for _ in range(calls // 20):
            for _ in [_start_confer(client) for _ in range(20)]:
                client.next_result()
            bench.server.calls.clear()
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(client.process.pid)])) / 1024

    with bench.mcp() as client:
        baseline = "after 1,000", megabytes_after(1000)
        yield Row("The server's memory after 10,000 calls", megabytes_after(9000), "MB", baseline, ratio_at_most=1.05)


def core_tools(bench):
    with bench.mcp([installed("crosscheck-mcp"), "--tools", "core"]) as client:
        size = len(json.dumps(client.request("tools/list", {}), separators=(",", ":")))
    yield Row("`tools/list` size with `--tools core`", size / 1000, "kB", at_most=8)


def _start_confer(client):
    arguments = {"question": f"Shard table {time.monotonic_ns()}?", "providers": ["openai"]}
    return client.start("tools/call", {"name": "confer", "arguments": arguments})


SCENARIOS = [confer, debate, concurrent_calls, memory, core_tools]
