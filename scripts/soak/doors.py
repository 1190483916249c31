"""Makes a call through a running server or as a command, and lets its fate befall it."""

import asyncio
import contextlib
import itertools
import json
import signal
from asyncio.subprocess import DEVNULL, PIPE

from crosscheck.tools import catalog
from harness.sealed import installed
from scripts.soak.mix import CANCEL

_HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "soak", "version": "1"}}


class Programs:
    """Starts crosscheck. Only processes that were started here are ever sent a signal."""

    def __init__(self, env, cwd, log):
        self.started = []
        self._options = {"env": env, "cwd": cwd, "stdout": PIPE, "stderr": log, "limit": 2**24}

    async def start(self, *args, stdin=DEVNULL):
        process = await asyncio.create_subprocess_exec(installed("crosscheck"), *args, stdin=stdin, **self._options)
        self.started.append(process)
        return process


def send_signal(process, number):
    with contextlib.suppress(ProcessLookupError):
        process.send_signal(number)


class Server:
    def __init__(self, programs):
        self.signals = set()
        self._ids = itertools.count()
        self._waiting = {}
        self._ready = asyncio.create_task(self._start(programs))

    async def ask(self, tool, arguments):
        """None if the server has gone. Cancelling this cancels the request."""
        await asyncio.shield(self._ready)
        params = {"name": tool, "arguments": arguments, "_meta": {"progressToken": tool}}
        response = await self._request("tools/call", params)
        if response is None or (self.signals and "error" in response):
            return None
        return response["result"]["structuredContent"]

    async def stop(self, number=None):
        """Without a signal, as a host does: by closing its input."""
        await asyncio.shield(self._ready)
        if number:
            self.signals.add(number)
            send_signal(self._process, number)
        else:
            self._process.stdin.close()
        await self._process.wait()

    async def _start(self, programs):
        self._process = await programs.start("serve", stdin=PIPE)
        self._reading = asyncio.create_task(self._read())
        await self._request("initialize", _HELLO)
        self._send(method="notifications/initialized")

    async def _request(self, method, params):
        id_, response = next(self._ids), asyncio.get_running_loop().create_future()
        self._waiting[id_] = response
        self._send(id=id_, method=method, params=params)
        try:
            await asyncio.wait([response, self._reading], return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            self._send(method="notifications/cancelled", params={"requestId": id_})
            raise
        assert response.done() or self.signals, f"the server stopped by itself: {self._reading}"
        return response.result() if response.done() else None

    def _send(self, **message):
        if not self._process.stdin.is_closing():
            self._process.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")

    async def _read(self):
        async for line in self._process.stdout:
            if line.endswith(b"\n") and "id" in (message := json.loads(line)):
                self._waiting.pop(message["id"]).set_result(message)


class Servers:
    """A few at once, on one database. One that is stopped is replaced."""

    def __init__(self, programs, count):
        self._programs = programs
        self._running = [Server(programs) for _ in range(count)]

    async def make(self, call):
        server = call.rng.choice(self._running)
        call.signals = server.signals
        await server.ask("ping", {})  # it may still be starting
        asking = asyncio.create_task(self._follow(server, call))
        if call.fate and not (await asyncio.wait([asking], timeout=call.fate_after_s))[0]:
            if call.fate == CANCEL:
                asking.cancel()
            elif server in self._running:
                self._running[self._running.index(server)] = Server(self._programs)
                await server.stop(call.fate)
        await asyncio.wait([asking])
        call.ending = CANCEL if asking.cancelled() else asking.result()

    async def close(self):
        await asyncio.gather(*(server.stop() for server in self._running))

    async def _follow(self, server, call):
        """Through its job, if it becomes one, to its last page."""
        state = await server.ask(call.tool, call.arguments)
        if state is None:
            return "stopped"
        job = {"job_id": state.get("shortened", state).get("job_id")}
        while state.get("status") == "running":
            state = await self._ask_any(call, job | {"action": "cancel" if call.rng.random() < 0.05 else "wait"})
        later = range(2, state.get("shortened", state).get("pages", 1) + 1) if job["job_id"] else ()
        call.pages = [state.get("result", state) if "job_tool" in state else state]
        call.pages += [await self._ask_any(call, job | {"page": page}) for page in later]
        assert "There is no job" not in str(call.pages) or call.tool == "job", "its job was lost"
        return state["status"] if "job_tool" in state and state["status"] != "done" else "answered"

    async def _ask_any(self, call, arguments):
        while (state := await call.rng.choice(self._running).ask("job", arguments)) is None:
            pass
        return state


async def as_command(programs, call):
    process = await programs.start(*_command_line(call))
    output = asyncio.create_task(process.stdout.read())
    is_stopped = call.fate and not (await asyncio.wait([output], timeout=call.fate_after_s))[0]
    if is_stopped:
        call.signals = {call.fate}
        send_signal(process, signal.SIGHUP if call.fate == CANCEL else call.fate)
    printed, code = await output, await process.wait()
    if is_stopped and code not in range(5):
        call.ending = "stopped"
    else:
        call.pages, call.ending = [json.loads(printed)], "answered"
        assert code or "error_code" not in call.pages[0], "an error had exit code 0"
        assert code or call.pages[0].get("verdict") != "incomplete", "an incomplete review had exit code 0"


def _command_line(call):
    args = [call.tool.replace("_", "-"), "--json"]
    for parameter in catalog.load(call.tool).signature.parameters:
        given, arg = call.arguments.get(parameter.name, []), parameter.arg
        flag = [] if arg.positional else [arg.flag or f"--{parameter.name.replace('_', '-')}"]
        for value in given if isinstance(given, list) else [given]:
            if parameter.name in ("files", "goldens_dir"):  # a command takes paths from its own folder
                value = f"{call.arguments['repo']}/{value}"
            args += flag if value is True else [*flag, value if isinstance(value, str) else json.dumps(value)]
    return args
