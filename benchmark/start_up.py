"""How long it takes before anything happens."""

import json
from statistics import median

from benchmark.bench import Row


def start_up(bench):
    # In turn, so that a noisy machine slows both alike.
    theirs, ours = zip(
        *bench.repeat(lambda: (bench.one_tool_server_start(), bench.seconds_to_tool_list())), strict=True
    )
    baseline = "one-tool MCP server", median(theirs)
    yield Row("`--help`", bench.median(lambda: bench.time_command("--help").seconds), baseline=baseline, at_most=0.09)
    yield Row(
        "`serve`, spawn to `tools/list`",
        median(ours),
        baseline=baseline,
        ratio_at_most=1.15,
    )
    with bench.mcp() as client:
        size = len(json.dumps(client.request("tools/list", {}), separators=(",", ":")))
    yield Row("`tools/list` size", size / 1000, "kB", at_most=28)


SCENARIOS = [start_up]
