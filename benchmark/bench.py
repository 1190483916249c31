"""What every scenario gets: a sealed environment, a slow model, and ways to time things."""

import dataclasses
import json
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from harness.model_server import ModelServer, agreeable
from harness.sealed import installed, sealed_environment

MODEL_SECONDS = 1.0
ONE_CALL = "one model call", MODEL_SECONDS
THREE_VENDORS = ("anthropic", "openai", "gemini")

# A child's peak memory starts at its parent's, so a small process starts the one that is measured.
_STOPWATCH = """
import json, os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, 1, sys.argv[1], os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)]
started = time.monotonic()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ, file_actions=quiet), 0)
megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
print(json.dumps([started, time.monotonic() - started, megabytes, os.waitstatus_to_exitcode(status)]))
"""


@dataclasses.dataclass
class Row:
    work: str
    value: float
    unit: str = "s"
    baseline: tuple[str, float] | None = None
    at_most: float | None = None
    ratio_at_most: float | None = None

    def __str__(self):
        name, base = self.baseline or ("", None)
        target = ""
        if self.at_most:
            target = f"{self.at_most:g} {self.unit}: {'met' if self.value <= self.at_most else 'MISSED'}"
        elif self.ratio_at_most:
            target = f"{self.ratio_at_most:g}×: {'met' if self.value / base <= self.ratio_at_most else 'MISSED'}"
        cells = [f"{name}, {self._figure(base)}", f"{self.value / base:.2f}×"] if base else ["", ""]
        return "| " + " | ".join([self.work, self._figure(self.value), *cells, target]) + " |"

    def _figure(self, value):
        return f"{value:.3f} s" if self.unit == "s" else f"{value:.3g} {self.unit}"


@dataclasses.dataclass
class Timed:
    started: float
    seconds: float
    megabytes: float
    output: str


class Bench(ExitStack):
    def __init__(self, scratch, runs):
        super().__init__()
        self.scratch = scratch
        self.runs = runs
        self.server = self.enter_context(ModelServer())
        self.env = sealed_environment(scratch) | self.server.env(*THREE_VENDORS)
        self.env |= {"CROSSCHECK_EVENTS": "file", "CROSSCHECK_EVENTS_PATH": str(scratch / "events.jsonl")}
        self.configure("")
        self.answer_with(agreeable)

    def configure(self, text):
        path = self.scratch / "config.toml"
        path.write_text(f"circuit_breakers = {{ max_call_cost_usd = 1e6, max_day_cost_usd = 1e6 }}\n{text}")
        self.env["CROSSCHECK_CONFIG"] = str(path)

    def answer_with(self, respond):
        def slowly(call):
            reply = respond(call) or agreeable(call)
            return dataclasses.replace(reply, delay=reply.delay or MODEL_SECONDS)

        self.server.respond = slowly

    def time_process(self, *argv, cwd=None, stdin=""):
        output = self.scratch / "stdout"
        stopwatch = [sys.executable, "-S", "-c", _STOPWATCH, output, *argv]
        place = {"cwd": cwd or self.scratch, "env": self.env}
        done = subprocess.run(stopwatch, input=stdin.encode(), capture_output=True, check=True, **place)
        *figures, code = json.loads(done.stdout)
        assert code == 0, done.stderr.decode() + output.read_text()
        return Timed(*figures, output.read_text())

    def time_command(self, *args, cwd=None):
        return self.time_process(installed("crosscheck"), *args, cwd=cwd)

    def repeat(self, measure):
        """One run to warm up, and then the results of the rest."""
        return [measure() for _ in range(self.runs + 1)][1:]

    def median(self, measure):
        return statistics.median(self.repeat(measure))

    @contextmanager
    def mcp(self, argv=None, cwd=None):
        argv = argv or [installed("crosscheck-mcp")]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(argv, cwd=cwd or self.scratch, env=self.env, **pipes) as process:
            yield McpClient(process)

    def seconds_to_tool_list(self, argv=None):
        started = time.monotonic()
        with self.mcp(argv) as client:
            client.request("tools/list", {})
            return time.monotonic() - started

    def one_tool_server_start(self):
        return self.seconds_to_tool_list([sys.executable, Path(__file__).with_name("one_tool_server.py")])


class McpClient:
    """Bare JSON-RPC, so that no client library's time is counted as ours."""

    def __init__(self, process):
        self.process = process
        self._last_id = 0
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
        self.request("initialize", hello)
        self._send({"method": "notifications/initialized"})

    def start(self, method, params):
        """Returns the request's id."""
        self._last_id += 1
        self._send({"id": self._last_id, "method": method, "params": params})
        return self._last_id

    def next_result(self):
        response = json.loads(self.process.stdout.readline())
        assert not response["result"].get("isError"), response
        return response["id"], response["result"]

    def request(self, method, params):
        self.start(method, params)
        return self.next_result()[1]

    def seconds_to_call(self, tool, /, **arguments):
        started = time.monotonic()
        self.request("tools/call", {"name": tool, "arguments": arguments})
        return time.monotonic() - started

    def _send(self, message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
        self.process.stdin.flush()
