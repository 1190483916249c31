"""Calls to a server that is already running."""

from benchmark.bench import ONE_CALL, THREE_VENDORS, Row
from harness.model_server import Reply


def confer(bench):
    bench.env |= bench.server.env("xai", "mistral", "groq", "deepseek")
    with bench.mcp() as client:
        seconds = bench.median(lambda: client.seconds_to_call("confer", question="Shard it?", fresh=True))
        yield Row("`confer` over MCP, 7 models", seconds, baseline=ONE_CALL, at_most=1.025)
        bench.answer_with(lambda call: Reply("Late.", delay=10) if call.vendor == "gemini" else None)
        arguments = {"question": "Shard it?", "providers": THREE_VENDORS, "quorum": 2, "fresh": True}
        seconds = bench.median(lambda: client.seconds_to_call("confer", **arguments))
        yield Row("`confer` over MCP, a 10 s straggler, quorum 2 of 3", seconds, baseline=ONE_CALL, at_most=1.1)


SCENARIOS = [confer]
