"""Stand-ins for Ollama 0.24 and llama.cpp b9222, as they were seen to answer, and for LM Studio, from its docs."""

import json
from dataclasses import dataclass, field, replace
from urllib.parse import parse_qs, urlsplit

from harness import wire_formats
from harness.model_server import Call, ModelServer, _Handler


@dataclass
class Model:
    name: str = "coder:latest"
    size: int = 1000
    window: int = 32_768
    """The most that the model allows."""
    loaded: int | None = 16_384
    """The window that it is loaded with."""
    embedding: bool = False
    cloud: bool = False
    digest: str = "b455adfa"


@dataclass
class Behaviour:
    bytes_per_token: float = 3.5
    cuts_to: object = None
    """Takes the window and gives the tokens kept of a prompt that does not fit. With None, it is refused."""
    real_window: int | None = None
    """Used in place of the window that the server reports or is asked for."""
    key: str | None = None
    pages: dict = field(default_factory=dict)
    """Paths with the status and the body to answer instead."""


class LocalServer(ModelServer):
    def __init__(self, product):
        super().__init__()
        self.product = product
        self.models = [Model(loaded=None) if product == "ollama" else Model()]
        self.behaviour = Behaviour()
        self.paths = []
        self.address = f"127.0.0.1:{self.port}"
        self._http.RequestHandlerClass = _LocalHandler

    def model(self, name):
        return next(model for model in self.models if model.name == name)


class _LocalHandler(_Handler):
    def do_GET(self):  # noqa: N802
        self._route({})

    def do_POST(self):  # noqa: N802
        self._route(json.loads(self.rfile.read(int(self.headers["content-length"]))))

    def _route(self, body):
        server, url = self.server.owner, urlsplit(self.path)
        server.paths.append(self.path)
        key, page = server.behaviour.key, _PAGES[server.product].get(url.path)
        if key and self.headers["authorization"] != f"Bearer {key}":
            self._json(401, {"error": {"message": "Invalid API Key", "type": "authentication_error", "code": 401}})
        elif url.path in server.behaviour.pages:
            self._json(*server.behaviour.pages[url.path])
        elif url.path == ("/api/chat" if server.product == "ollama" else "/v1/chat/completions"):
            self._chat(server, body)
        elif page:
            self._json(200, page(server, body.get("model") or parse_qs(url.query).get("model", [None])[0]))
        elif server.product == "lm_studio":
            self._json(200, {"error": f"Unexpected endpoint or method. ({self.command} {url.path})"})
        else:
            self._send(404, b"404 page not found")

    def _chat(self, server, body):
        system, user, schema = wire_formats.read_prompt("openai", body)
        headers = {name.lower(): value for name, value in self.headers.items()}
        schema = schema or body.get("format")
        call = Call(server.product, "openai", self.path, headers, body, body["model"], system, user, schema)
        reply, behaviour = server.receive(call), server.behaviour
        window = behaviour.real_window or body.get("options", {}).get("num_ctx") or server.model(call.model).loaded
        tokens = int(len((system + user).encode()) / behaviour.bytes_per_token)
        if tokens > (window or 4096):
            if behaviour.cuts_to is None:
                self._json(400, _overflow(server.product, tokens, window))
                return
            tokens = behaviour.cuts_to(window)
        reply = replace(reply, prompt_tokens=reply.prompt_tokens and tokens)
        if server.product != "ollama" or reply.raw is not None:
            self._answer(call, reply)
        elif reply.status != 200:
            self._json(reply.status, {"error": reply.text})
        else:
            self._lines(call, reply)

    def _lines(self, call, reply):
        self._start(200, {"content-type": "application/x-ndjson", "transfer-encoding": "chunked"})
        for line in ollama_lines(call.model, reply):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(line), line))
        if reply.ending == "drop":
            self.close_connection = True
        else:
            self.wfile.write(b"0\r\n\r\n")

    def _json(self, status, body):
        self._send(status, body if isinstance(body, bytes) else json.dumps(body).encode())


def ollama_lines(model, reply, piece=wire_formats.CHUNK):
    def event(message, **more):
        return {"model": model, "message": {"role": "assistant", "content": ""} | message, "done": bool(more)} | more

    events = [event({"thinking": "Let me see."})]
    events += [event({"content": reply.text[at : at + piece]}) for at in range(0, len(reply.text), piece)]
    if reply.ending == "error":
        events.append({"error": "an error was encountered while running the model"})
    elif reply.ending not in ("cut", "drop"):
        reason = {"done": "stop", "truncated": "length"}.get(reply.ending, reply.ending)
        counts = {"prompt_eval_count": reply.prompt_tokens, "eval_count": reply.completion_tokens}
        events.append(event({}, done_reason=reason, **counts))
    return [json.dumps(each, ensure_ascii=False).encode() + b"\n" for each in events]


def _overflow(product, tokens, window):
    if product == "llama_cpp":
        message = f"request ({tokens} tokens) exceeds the available context size ({window} tokens), try increasing it"
        return {"error": {"code": 400, "message": message, "type": "exceed_context_size_error", "n_ctx": window}}
    if product == "lm_studio":
        return {"error": f"Trying to keep the first {tokens} tokens when context the overflows."}
    return {"error": "the input length exceeds the context length"}


def _ollama_entry(model):
    entry = {"name": model.name, "model": model.name, "size": model.size, "digest": model.digest}
    return entry | ({"remote_host": "https://ollama.com:443"} if model.cloud else {})


def _ollama_running(server, name):
    return {"models": [_ollama_entry(each) | {"context_length": each.loaded} for each in server.models if each.loaded]}


def _ollama_details(server, name):
    model = server.model(name)
    return {
        "model_info": {"general.architecture": "llama", "llama.context_length": model.window},
        "capabilities": ["embedding" if model.embedding else "completion"],
    }


def _lm_studio_entry(model):
    return {
        "type": "embedding" if model.embedding else "llm",
        "key": model.name,
        "size_bytes": model.size,
        "loaded_instances": [{"id": model.name, "config": {"context_length": model.loaded}}] if model.loaded else [],
        "max_context_length": model.window,
    }


def _llama_cpp_entry(model):
    entry = {"id": model.name, "aliases": [], "object": "model", "owned_by": "llamacpp"}
    if model.loaded and not model.embedding:
        return entry | {"meta": {"n_ctx_train": model.window, "size": model.size}}
    arguments = ["llama-server", *(["--embeddings"] if model.embedding else [])]
    return entry | {"status": {"value": "loaded" if model.loaded else "unloaded", "args": arguments}}


def _llama_cpp_properties(server, name):
    return {"default_generation_settings": {"n_ctx": server.model(name).loaded if name else 0}, "build_info": "b9222"}


_PAGES = {
    "ollama": {
        "/api/version": lambda server, name: {"version": "0.24.0"},
        "/api/tags": lambda server, name: {"models": [_ollama_entry(each) for each in server.models]},
        "/api/ps": _ollama_running,
        "/api/show": _ollama_details,
    },
    "lm_studio": {
        "/api/v1/models": lambda server, name: {"models": [_lm_studio_entry(each) for each in server.models]}
    },
    "llama_cpp": {
        "/props": _llama_cpp_properties,
        "/v1/models": lambda server, name: {"data": [_llama_cpp_entry(each) for each in server.models]},
    },
}
