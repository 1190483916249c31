"""Optional parameters turn fatal as models change. When a refusal names one, this finds the request to try next."""

import re

from msgspec.structs import replace

from crosscheck.backends.backend import Amendment, Request
from crosscheck.settings.model import Effort

_SCHEMA_WORDS = r"response_?format|json_?schema|json_object|output_config\.format|response_?mime|structured output"
_CAP_WORDS = r"max_(completion_)?tokens|max_?output_?tokens"
_UNKNOWN_WORDS = r"unsupported|not supported|unknown|unrecogni[sz]ed|extra.(inputs|forbidden)|not permitted"
_MODEST_CAP = 4096
_SMALLEST_CAP = 1024
_NEXT_EFFORT: dict[Effort, Effort] = {"max": "xhigh", "xhigh": "high"}


def amend(request: Request, complaint: str, sent: str) -> Amendment | None:
    """`sent` is the request's parameter names; only one that we sent can be the cause."""

    def names(pattern: str) -> bool:
        return all(re.search(pattern, text, re.IGNORECASE) for text in (complaint, sent))

    def drop(feature: str, note: str) -> Amendment | None:
        if feature in request.without:
            return None
        return Amendment(replace(request, without=request.without | {feature}), note)

    if request.effort and re.search(r"effort|\bthink|thinking", complaint, re.IGNORECASE):
        effort = _NEXT_EFFORT.get(request.effort)
        note = f"does not take effort {request.effort}; asked for {effort or 'its default'}"
        return Amendment(replace(request, effort=effort), note)
    if names(_SCHEMA_WORDS):
        feature = "json_schema" if re.search("schema", sent, re.IGNORECASE) else "json_mode"
        return drop(feature, "does not enforce the reply's schema; asked for it in the prompt and checked it here")
    for parameter in ("stream_options", "store"):
        if names(rf"\b{parameter}\b"):
            return drop(parameter, f"does not take `{parameter}`; left it out")
    for parameter in ("max_completion_tokens", "max_tokens"):
        if names(rf"\b{parameter}\b") and re.search(_UNKNOWN_WORDS, complaint, re.IGNORECASE):
            return drop(parameter, f"does not take `{parameter}`; used the other name for it")
    if names(_CAP_WORDS):
        numbers = [int(number) for number in re.findall(r"\b\d{4,7}\b", complaint.replace(",", ""))]
        lower = [number for number in numbers if number < request.max_output_tokens]
        return _with_cap(request, lower[0] if len(lower) == 1 else _MODEST_CAP)
    return None


def fit_allowance(request: Request, complaint: str) -> Amendment | None:
    """Groq and OpenAI count the whole output cap against a minute's tokens, and OpenRouter against the balance."""
    if minute := re.search(r"Limit (\d{1,9}), Requested (\d{1,9})", complaint):
        return _with_cap(request, request.max_output_tokens - (int(minute[2]) - int(minute[1])))
    if balance := re.search(r"up to \d+ tokens, but can only afford (\d{1,9})", complaint):
        return _with_cap(request, int(balance[1]))
    return None


def _with_cap(request: Request, cap: int) -> Amendment | None:
    if "full_cap" in request.without or not _SMALLEST_CAP <= cap < request.max_output_tokens:
        return None
    lowered = replace(request, max_output_tokens=cap, without=request.without | {"full_cap"})
    return Amendment(lowered, f"does not allow {request.max_output_tokens} output tokens; asked for {cap}")
