"""OpenAI's Chat Completions API, which most other vendors copy."""

from typing import Any

from crosscheck.backends.backend import Prompt, Request
from crosscheck.backends.prices import Tokens
from crosscheck.backends.reply import MAX_QUOTED_CHARACTERS, FailureKind
from crosscheck.backends.vendors import Vendor
from crosscheck.backends.wire.format import Received, count

ENDINGS = {
    "stop": None,
    "eos": None,  # Together
    "length": FailureKind.TRUNCATED,
    "model_length": FailureKind.TRUNCATED,
    "content_filter": FailureKind.REFUSAL,
    "error": FailureKind.SERVER,
}


def headers(key: str | None) -> dict[str, str]:
    return {"authorization": f"Bearer {key}"} if key else {}


def messages(prompt: Prompt) -> list[dict[str, str]]:
    return [{"role": "system", "content": prompt.system}, {"role": "user", "content": prompt.user}]


def body(vendor: Vendor, request: Request) -> dict[str, Any]:
    without = vendor.without | request.without
    cap_parameter: str = vendor.cap_parameter
    if cap_parameter in without:
        cap_parameter = "max_completion_tokens" if cap_parameter == "max_tokens" else "max_tokens"
    sent: dict[str, Any] = {
        "model": request.model,
        "messages": messages(request.prompt),
        cap_parameter: request.max_output_tokens,
    }
    if request.effort:
        sent["reasoning_effort"] = request.effort
    if request.schema and "json_schema" not in without:
        schema = {"name": "reply", "strict": True, "schema": request.schema}
        sent["response_format"] = {"type": "json_schema", "json_schema": schema}
    elif request.schema and "json_mode" not in without:
        sent["response_format"] = {"type": "json_object"}
    sent["stream"] = vendor.streams_structured_output or "response_format" not in sent
    if sent["stream"] and "stream_options" not in without:
        sent["stream_options"] = {"include_usage": True}
    if "store" not in without:
        sent["store"] = False  # otherwise a project's logging setting keeps the user's code
    return sent | vendor.extra_body


def read(event: Any, received: Received) -> None:
    groq = event.get("x_groq") or {}
    received.model = event.get("model") or received.model
    received.usage = event.get("usage") or groq.get("usage") or received.usage
    received.error = received.error or groq.get("error")
    for choice in (event.get("choices") or [])[:1]:
        message = choice.get("delta") or choice.get("message") or {}
        received.add_text(_text(message.get("content")))
        received.refusal = (received.refusal + (message.get("refusal") or ""))[:MAX_QUOTED_CHARACTERS]
        received.ending = choice.get("finish_reason") or received.ending
        received.error = received.error or choice.get("error")


def tokens(usage: dict[str, Any]) -> Tokens:
    prompt, details = count(usage, "prompt_tokens"), usage.get("prompt_tokens_details")
    return Tokens(
        prompt=prompt,
        # xAI counts reasoning in the total but not in `completion_tokens`.
        completion=max(count(usage, "completion_tokens"), count(usage, "total_tokens") - prompt),
        cached=count(details, "cached_tokens") or count(usage, "prompt_cache_hit_tokens"),
        cache_written=count(details, "cache_write_tokens"),
    )


def _text(content: Any) -> object:
    if isinstance(content, list):  # Mistral's reasoning models send thinking and text chunks
        return "".join(chunk["text"] for chunk in content if chunk.get("type") == "text")
    return content
