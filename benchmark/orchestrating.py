"""A graph of subtasks with uneven times, against its critical path."""

import random
import re

from benchmark.bench import MODEL_SECONDS, Row
from harness.model_server import Reply

LAYERS, WIDTH = 4, 8


def orchestrate(bench):
    dice, seconds, ends, nodes = random.Random(7), {}, {}, []
    for layer in range(LAYERS):
        for place in range(WIDTH):
            id_ = f"n{layer}-{place}"
            before = [f"n{layer - 1}-{other}" for other in dice.sample(range(WIDTH), 2)] if layer else []
            seconds[id_] = MODEL_SECONDS * dice.choice([0.2, 0.3, 0.5, 0.8, 2])
            ends[id_] = seconds[id_] + max((ends[each] for each in before), default=0)
            nodes.append({"id": id_, "task": f"Write {id_}.", "difficulty": "med", "depends_on": before})

    def respond(call):
        subtask = re.search(r"<<<BEGIN SUBTASK \w+>>>\nid: (.*)", call.user)
        return subtask and Reply("Done.", delay=seconds[subtask[1]])

    bench.answer_with(respond)
    arguments = {"dag": {"nodes": nodes}, "max_parallel": len(nodes), "fresh": True}
    with bench.mcp() as client:
        measured = bench.median(lambda: client.seconds_to_call("orchestrate", **arguments))
    path = "its critical path and the recombining", max(ends.values()) + MODEL_SECONDS
    yield Row("`orchestrate` over MCP, 32 nodes of 0.2 to 2 s", measured, baseline=path, ratio_at_most=1.05)


SCENARIOS = [orchestrate]
