"""A server on loopback that speaks the Anthropic, OpenAI and Gemini wire formats and says what it is told to."""

import contextlib
import json
import re
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from harness import agent_formats, wire_formats

# Each vendor's base address as its SDK takes it, and the path that the SDK then adds.
_ROUTES = {
    "anthropic": ("", r"/v1/messages"),
    "gemini": ("", r"/v1beta/models/(?P<model>[^/]+):streamGenerateContent\?alt=sse"),
    "mistral": ("", r"/v1/chat/completions"),
    "groq": ("", r"/openai/v1/chat/completions"),
    "deepseek": ("", r"/chat/completions"),
}
AGENT = "agent"
"""The vendor whose address a real agent CLI is given. It speaks whichever format the path asks for."""
_OPENAI_ROUTE = ("/v1", r"/chat/completions")
_PURPOSES = {'"able_to_review"': "review", '"answers"': "examine", '"fix_order"': "judge"}


@dataclass
class Call:
    vendor: str
    wire: str
    path: str
    headers: dict
    body: dict
    model: str
    system: str
    user: str
    schema: dict | None
    at: float = field(default_factory=time.monotonic)

    @property
    def wanted(self):
        """The schema that the prompt asks for, or None when it asks for text."""
        found = re.search(r'\{"type":"object","properties":', self.system)
        return json.JSONDecoder().raw_decode(self.system, found.start())[0] if found else None

    def wants(self, field):
        return bool(self.wanted) and field in self.wanted["properties"]

    @property
    def purpose(self):
        return next((purpose for word, purpose in _PURPOSES.items() if word in self.system), "confer")


@dataclass
class Reply:
    text: str = ""
    ending: str = "done"
    """done, truncated, refusal, error (inside the 200), cut (ends cleanly but early), drop (the socket closes)."""
    delay: float = 0
    status: int = 200
    code: str | None = None
    headers: dict = field(default_factory=dict)
    raw: bytes | None = None
    """Sent as the whole body, in place of anything else."""
    prompt_tokens: int = 1000
    completion_tokens: int = 200
    cached_tokens: int = 0
    extra_usage: dict = field(default_factory=dict)
    tool: tuple | None = None
    """For an agent CLI: the name and the arguments of a tool to call."""


def opinion(*findings, **reply):
    return Reply(json.dumps({"able_to_review": True, "summary": "Read it.", "findings": list(findings)}), **reply)


def says(**fields):
    return Reply(json.dumps(fields))


def _least(schema):
    if schema["type"] == "object":
        return {name: _least(field) for name, field in schema["properties"].items()}
    plain = {"string": "Yes.", "number": 0.9, "integer": 1, "boolean": True, "array": []}
    return schema.get("enum", [plain[schema["type"]]])[0]


def agreeable(call):
    """Finds nothing, upholds everything and rules on nothing."""
    if call.purpose == "review":
        listed = re.search(r"<<<BEGIN REQUIREMENTS \w+>>>\n(.*?)<<<END", call.user, re.DOTALL)
        added = re.search(r"(?m)^### (\S+) \(.*\n(?:(?!###).*\n)*? *(\d+) \+\|(.*)", call.user) if listed else None
        where = {"file": added[1], "line": int(added[2]), "quote": added[3]} if added else {}
        ids = re.findall(r"(?m)^(\S+):", listed[1] if listed else "")
        met = [{"id": id_, "status": "implemented"} | where for id_ in ids]
        return Reply(json.dumps(json.loads(opinion().text) | ({"requirements": met} if met else {})))
    if call.purpose == "examine":
        ids = re.findall(r"<<<BEGIN FINDING (F\d+) ", call.user)
        return Reply(json.dumps({"answers": [{"id": id_, "answer": "upheld", "reason": "It does."} for id_ in ids]}))
    if call.purpose == "judge":
        return Reply(json.dumps({"fix_order": [], "summary": "Fix what was found."}))
    return says(**_least(call.wanted)) if call.wanted else Reply(f"{call.vendor} says yes.")


class ModelServer:
    """`respond` takes a Call and returns a Reply, or None to leave it to `agreeable`."""

    def __init__(self, respond=agreeable):
        self.respond = respond
        self.calls = []
        self.closing = threading.Event()
        self._arrived = threading.Condition()
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.port = self._http.server_address[1]

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()

    def base_url(self, vendor):
        return f"http://127.0.0.1:{self.port}/{vendor}{_ROUTES.get(vendor, _OPENAI_ROUTE)[0]}"

    def env(self, *vendors):
        """The variables that put these vendors on the panel, with dummy keys."""
        keys = {f"{vendor.upper()}_API_KEY": f"dummy-key-for-{vendor}" for vendor in vendors}
        return keys | {f"{vendor.upper()}_BASE_URL": self.base_url(vendor) for vendor in vendors}

    @property
    def agent_url(self):
        return f"http://127.0.0.1:{self.port}/{AGENT}"

    def calls_for(self, purpose=None, vendor=None):
        return [call for call in self.calls if purpose in (None, call.purpose) and vendor in (None, call.vendor)]

    def wait_for_calls(self, count):
        with self._arrived:
            assert self._arrived.wait_for(lambda: len(self.calls) >= count, timeout=60), self.calls

    def receive(self, call):
        with self._arrived:
            self.calls.append(call)
            self._arrived.notify_all()
        return self.respond(call) or agreeable(call)


class _Server(ThreadingHTTPServer):
    request_queue_size = 512


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):  # clients hang up on purpose
            super().handle()

    def log_message(self, *args):
        pass

    def do_GET(self):
        self._send(404, b"no such route")

    def do_POST(self):
        content = self.rfile.read(int(self.headers["content-length"]))
        call = self._read_call(content) if len(content) == int(self.headers["content-length"]) else None
        if call is None:
            self._send(404, b"no such route")
            return
        reply = self.server.owner.receive(call)
        if not self.server.owner.closing.wait(max(call.at + reply.delay - time.monotonic(), 0)):
            self._answer(call, reply)

    def _read_call(self, content):
        vendor = self.path.split("/")[1]
        headers = {name.lower(): value for name, value in self.headers.items()}
        if vendor == AGENT:
            wire, model = agent_formats.route(self.path.removeprefix(f"/{AGENT}"))
            if wire is None:
                return None
            body = json.loads(content)
            text = agent_formats.all_text(body)  # our instructions arrive as a user's message
            return Call(vendor, wire, self.path, headers, body, body.get("model", model), text, text, None)
        base, path = _ROUTES.get(vendor, _OPENAI_ROUTE)
        route = re.fullmatch(f"/{vendor}{base}{path}", self.path)
        if route is None:
            return None
        body = json.loads(content)
        wire = vendor if vendor in ("anthropic", "gemini") else "openai"
        model = body.get("model") or unquote(route["model"])
        return Call(vendor, wire, self.path, headers, body, model, *wire_formats.read_prompt(wire, body))

    def _answer(self, call, reply):
        if reply.raw is not None:
            self._send(reply.status, reply.raw, reply.headers)
        elif reply.status != 200:
            error = wire_formats.error_body(call.wire, reply.status, reply.text or "No.", reply.code)
            self._send(reply.status, json.dumps(error).encode(), reply.headers)
        elif call.wire == "openai" and not call.body.get("stream"):
            self._send(200, json.dumps(wire_formats.whole_openai(call, reply)).encode())
        else:
            self._stream(call, reply)

    def _send(self, status, body, headers=None):
        self._start(status, {"content-type": "application/json", "content-length": str(len(body))} | (headers or {}))
        self.wfile.write(body)

    def _stream(self, call, reply):
        self._start(200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"})
        end = "\r\n" if call.wire == "gemini" else "\n"
        for name, data in (agent_formats if call.vendor == AGENT else wire_formats).events(call, reply):
            text = data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
            event = ((f"event: {name}{end}" if name else "") + f"data: {text}{end}{end}").encode()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(event), event))
        if reply.ending == "drop":
            self.close_connection = True
        else:
            self.wfile.write(b"0\r\n\r\n")

    def _start(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
