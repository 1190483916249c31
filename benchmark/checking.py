"""The tools that check."""

import json

from benchmark.bench import ONE_CALL, Row
from harness.repository import Repository

_GOLDENS = 8


def goldens(bench):
    repository = Repository.create(bench.scratch / "goldens")
    for number in range(_GOLDENS):
        verifiers = [{"kind": "contains", "value": "yes"}]
        golden = {"tool_call": "confer", "args": {"question": f"Shard table {number}?"}, "verifiers": verifiers}
        repository.write({f".crosscheck/goldens/{number}.json": json.dumps(golden)})
    with bench.mcp(cwd=repository.root) as client:
        seconds = bench.median(lambda: client.seconds_to_call("bench"))
    yield Row(f"`bench` over MCP, {_GOLDENS} goldens on 3 models", seconds, baseline=ONE_CALL)


def checks(bench):
    def milliseconds(kind):
        check = {"kind": kind, "target_text": "The limit is 42.", "value": "42"}
        return 1000 * bench.median(lambda: client.seconds_to_call("verify", checks=[check]))

    with bench.mcp() as client:
        baseline = "a `contains` check", milliseconds("contains")
        yield Row("`verify` over MCP, a `regex_match` check", milliseconds("regex_match"), "ms", baseline)


SCENARIOS = [goldens, checks]
