"""Anthropic's Messages API."""

from typing import Any

from crosscheck.backends.backend import Request
from crosscheck.backends.prices import Tokens
from crosscheck.backends.reply import FailureKind
from crosscheck.backends.vendors import Vendor
from crosscheck.backends.wire.format import Received, count

ENDINGS = {
    "end_turn": None,
    "stop_sequence": None,
    "max_tokens": FailureKind.TRUNCATED,
    "model_context_window_exceeded": FailureKind.TRUNCATED,
    "refusal": FailureKind.REFUSAL,
    "schema_enforcement_failed": FailureKind.INVALID_OUTPUT,
}


def headers(key: str | None) -> dict[str, str]:
    return {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})


def body(vendor: Vendor, request: Request) -> dict[str, Any]:
    output: dict[str, Any] = {}
    if request.effort:
        output["effort"] = request.effort
    if request.schema and "json_schema" not in request.without:
        output["format"] = {"type": "json_schema", "schema": request.schema}
    return {
        "model": request.model,
        "max_tokens": request.max_output_tokens,
        "stream": True,
        "system": request.prompt.system,
        "messages": [{"role": "user", "content": request.prompt.user}],
    } | ({"output_config": output} if output else {})


def read(event: Any, received: Received) -> None:
    match event.get("type"):
        case "message_start":
            received.model = event["message"].get("model")
            _read_usage(event["message"], received)
        case "content_block_start" if event["content_block"].get("type") == "text":
            received.add_text(event["content_block"].get("text"))
        case "content_block_delta" if event["delta"].get("type") == "text_delta":
            received.add_text(event["delta"]["text"])
        case "message_delta":
            received.ending = event["delta"].get("stop_reason") or received.ending
            if received.ending == "refusal":
                details = event["delta"].get("stop_details") or {}
                received.refusal = details.get("explanation") or details.get("category") or ""
            _read_usage(event, received)


def tokens(usage: dict[str, Any]) -> Tokens:
    cached, written = count(usage, "cache_read_input_tokens"), count(usage, "cache_creation_input_tokens")
    return Tokens(count(usage, "input_tokens") + cached + written, count(usage, "output_tokens"), cached, written)


def _read_usage(holder: Any, received: Received) -> None:
    # Counts are cumulative, and a later event may leave out, or null, those that have not changed.
    received.usage |= {key: value for key, value in (holder.get("usage") or {}).items() if value is not None}
