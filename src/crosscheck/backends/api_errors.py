"""Turns what an API says went wrong into a typed failure. Words count only where a vendor gives no code."""

import contextlib
import math
import re
import time
from collections.abc import Mapping
from typing import Any

import msgspec

from crosscheck.backends.reply import MAX_QUOTED_CHARACTERS, Failure, FailureKind, kind_of_status

_QUOTA_CODES = {"insufficient_quota", "credit_balance_exhausted", "enforced_spend_limit_reached", "billing_error"}
_KINDS_BY_CODE = {
    "authentication_error": FailureKind.AUTH,
    "permission_error": FailureKind.AUTH,
    "invalid_api_key": FailureKind.AUTH,
    "API_KEY_INVALID": FailureKind.AUTH,  # Gemini sends this one with a 400
    "context_length_exceeded": FailureKind.TOO_LARGE,
    "exceed_context_size_error": FailureKind.TOO_LARGE,
    "request_too_large": FailureKind.TOO_LARGE,
    "json_validate_failed": FailureKind.INVALID_OUTPUT,
    "rate_limit_error": FailureKind.RATE_LIMIT,
    "rate_limit_exceeded": FailureKind.RATE_LIMIT,
    "content_policy_violation": FailureKind.REFUSAL,
    "refusal": FailureKind.REFUSAL,
}
# Anthropic and xAI send these as a plain 400 or 429. A request that is too large for a minute's allowance comes with
# the code for a rate limit, though no wait helps. Gemini talks of quota and billing when a wait does help.
_KINDS_BY_WORDS = {
    FailureKind.QUOTA: r"credit balance|specified .{0,20}usage limits|used all available credits",
    FailureKind.TOO_LARGE: r"prompt is too long|maximum (context|prompt) length|input token count .{0,20}exceeds"
    r"|request too large",
    FailureKind.AUTH: r"incorrect API key|API key not valid",
}
_LEADS = {
    FailureKind.AUTH: "the key was not accepted",
    FailureKind.QUOTA: "the account's quota or credit is used up",
    FailureKind.RATE_LIMIT: "rate limited",
    FailureKind.SERVER: "the server failed",
    FailureKind.CLIENT: "the request was refused",
    FailureKind.TOO_LARGE: "the prompt is too large; lower review.max_prompt_tokens",
    FailureKind.INVALID_OUTPUT: "the reply did not fit the schema",
    FailureKind.REFUSAL: "the vendor refused the content",
}


def from_status(status: int, headers: Mapping[str, str], body: str) -> Failure:
    try:
        parsed = msgspec.json.decode(body)
    except (ValueError, RecursionError):
        parsed = body
    if isinstance(parsed, list) and parsed:
        parsed = parsed[0]
    error = (parsed.get("error") or parsed) if isinstance(parsed, dict) else parsed
    failure = _classify(error, status, _retry_after(headers), f"HTTP {status}")
    return msgspec.structs.replace(failure, final=headers.get("x-should-retry") == "false")


def from_stream(error: Any) -> Failure:
    """An error inside a 200. Gemini and OpenRouter give the status that it would have had as its code."""
    code = error.get("code") if isinstance(error, dict) else None
    return _classify(error, code if isinstance(code, int) and 400 <= code < 600 else 500, None, "in a 200 response")


def kind_of_words(said: str, patterns: Mapping[FailureKind, str] = _KINDS_BY_WORDS) -> FailureKind | None:
    return next((kind for kind, pattern in patterns.items() if re.search(pattern, said, re.IGNORECASE)), None)


def _classify(error: Any, status: int, retry_after: float | None, where: str) -> Failure:
    fields = error if isinstance(error, dict) else {"message": error}
    codes = _values(fields, ("code", "error_code", "type", "error_type", "reason"))
    # OpenRouter's own message may say no more than that the provider failed.
    words = [str(fields.get("message") or fields.get("detail") or error or ""), *_values(fields, ("raw",))]
    said = " ".join(" ".join(words).split())[:MAX_QUOTED_CHARACTERS]
    if any(code in _QUOTA_CODES or code.endswith("_spend_limit_exceeded") for code in codes) or any(
        "PerDay" in quota for quota in _values(fields, ("quotaId",))
    ):
        kind = FailureKind.QUOTA
    elif status == 402 and retry_after is not None:
        kind = FailureKind.RATE_LIMIT
    else:
        by_code = next((_KINDS_BY_CODE[code] for code in codes if code in _KINDS_BY_CODE), None)
        kind = kind_of_words(said) or by_code or kind_of_status(status)
    if retry_after is None:
        retry_after = next((_seconds(delay.removesuffix("s")) for delay in _values(fields, ("retryDelay",))), None)
    message = f"{_LEADS[kind]} ({where})" + (f": {said}" if said else "")
    return Failure(kind, message, retry_after)


def _values(data: Any, keys: tuple[str, ...], depth: int = 6) -> list[str]:
    """The strings under these keys, however deep in its details a vendor puts them."""
    items = data.items() if isinstance(data, dict) else enumerate(data) if isinstance(data, list) else ()
    found = []
    for key, value in items:
        if key in keys and isinstance(value, str):
            found.append(value)
        elif depth:
            found += _values(value, keys, depth - 1)
    return found


def _retry_after(headers: Mapping[str, str]) -> float | None:
    from email.utils import mktime_tz, parsedate_tz

    if (milliseconds := _seconds(headers.get("retry-after-ms", ""))) is not None:
        return milliseconds / 1000
    value = headers.get("retry-after", "")
    with contextlib.suppress(ValueError, OverflowError):
        if date := parsedate_tz(value):
            return max(mktime_tz(date) - time.time(), 0.0)
    return _seconds(value)


def _seconds(text: str) -> float | None:
    with contextlib.suppress(ValueError):
        if math.isfinite(seconds := float(text)):
            return max(seconds, 0.0)
    return None
