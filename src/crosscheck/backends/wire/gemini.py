"""Google's generateContent API."""

from typing import Any

from crosscheck.backends.backend import Request
from crosscheck.backends.prices import Tokens
from crosscheck.backends.reply import FailureKind
from crosscheck.backends.vendors import Vendor
from crosscheck.backends.wire.format import Received, count

_REFUSALS = (
    *("SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII"),
    *("MODEL_ARMOR", "ESCALATION", "PUP_LIMITED_DISABLED"),
)
ENDINGS = {
    "STOP": None,
    "MAX_TOKENS": FailureKind.TRUNCATED,
    "CONTINUATION": FailureKind.TRUNCATED,
    **dict.fromkeys(_REFUSALS, FailureKind.REFUSAL),
}


def headers(key: str | None) -> dict[str, str]:
    return {"x-goog-api-key": key or ""}


def body(vendor: Vendor, request: Request) -> dict[str, Any]:
    config: dict[str, Any] = {"maxOutputTokens": request.max_output_tokens}
    if request.effort:
        config["thinkingConfig"] = {"thinkingLevel": request.effort.upper()}
    if request.schema and "json_mode" not in request.without:
        config["responseMimeType"] = "application/json"
        if "json_schema" not in request.without:
            config["responseJsonSchema"] = request.schema
    return {
        "systemInstruction": {"parts": [{"text": request.prompt.system}]},
        "contents": [{"role": "user", "parts": [{"text": request.prompt.user}]}],
        "generationConfig": config,
    }


def read(event: Any, received: Received) -> None:
    received.model = event.get("modelVersion") or received.model
    received.usage = event.get("usageMetadata") or received.usage
    if reason := (event.get("promptFeedback") or {}).get("blockReason"):
        received.refusal = f"the prompt was blocked ({reason})"
    for candidate in (event.get("candidates") or [])[:1]:
        for part in (candidate.get("content") or {}).get("parts") or []:
            if not part.get("thought"):
                received.add_text(part.get("text"))
        received.ending = candidate.get("finishReason") or received.ending


def tokens(usage: dict[str, Any]) -> Tokens:
    completion = count(usage, "candidatesTokenCount") + count(usage, "thoughtsTokenCount")
    return Tokens(count(usage, "promptTokenCount"), completion, count(usage, "cachedContentTokenCount"))
