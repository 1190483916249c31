"""How long it takes before anything happens."""

import json

from benchmark.bench import Row


def start_up(bench):
    baseline = "one-tool MCP server", bench.median(bench.one_tool_server_start)
    yield Row("`--help`", bench.median(lambda: bench.time_command("--help").seconds), baseline=baseline, at_most=0.09)
    yield Row(
        "`serve`, spawn to `tools/list`",
        bench.median(bench.seconds_to_tool_list),
        baseline=baseline,
        ratio_at_most=1.15,
    )
    with bench.mcp() as client:
        size = len(json.dumps(client.request("tools/list", {}), separators=(",", ":")))
    yield Row("`tools/list` size", size / 1000, "kB", at_most=28)


SCENARIOS = [start_up]
