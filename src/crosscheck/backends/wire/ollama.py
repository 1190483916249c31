"""Ollama's own chat API. Its OpenAI-style route cannot be given a window, and cuts long prompts without a word."""

from typing import Any

from crosscheck.backends.backend import Request
from crosscheck.backends.prices import Tokens
from crosscheck.backends.reply import FailureKind
from crosscheck.backends.vendors import Vendor
from crosscheck.backends.wire import openai
from crosscheck.backends.wire.format import Received, count

ENDINGS = {"stop": None, "length": FailureKind.TRUNCATED}

headers = openai.headers


def body(vendor: Vendor, request: Request) -> dict[str, Any]:
    sent: dict[str, Any] = {
        "model": request.model,
        "messages": openai.messages(request.prompt),
        "stream": True,
        # Otherwise the start of the prompt is dropped, before the reply or during it, to make room.
        "truncate": False,
        "shift": False,
        "options": {"num_predict": request.max_output_tokens},
    }
    if request.effort:
        sent["think"] = request.effort
    if request.schema and "json_schema" not in request.without:
        sent["format"] = request.schema
    return sent


def read(event: Any, received: Received) -> None:
    received.model = event.get("model") or received.model
    received.add_text((event.get("message") or {}).get("content"))
    if event.get("done"):
        received.ending = event.get("done_reason")
        received.usage = event


def tokens(usage: dict[str, Any]) -> Tokens:
    return Tokens(count(usage, "prompt_eval_count"), count(usage, "eval_count"))
