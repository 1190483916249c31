"""Optional parameters turn fatal as models change. When a 400 names one, this finds the request to try next."""

import re

from msgspec.structs import replace

from crosscheck.backends.backend import Amendment, Request

_SCHEMA_WORDS = r"response_?format|json_?schema|json_object|output_config\.format|response_?mime|structured output"
_CAP_WORDS = r"max_(completion_)?tokens|max_?output_?tokens"
_UNKNOWN_WORDS = r"unsupported|not supported|unknown|unrecogni[sz]ed|extra.(inputs|forbidden)|not permitted"
_MODEST_CAP = 4096


def amend(request: Request, complaint: str, sent: str) -> Amendment | None:
    """`sent` is the request's parameter names; only one that we sent can be the cause."""

    def names(pattern: str) -> bool:
        return all(re.search(pattern, text, re.IGNORECASE) for text in (complaint, sent))

    def drop(feature: str, note: str) -> Amendment | None:
        if feature in request.without:
            return None
        return Amendment(replace(request, without=request.without | {feature}), note)

    if request.effort and re.search(r"effort|\bthink|thinking", complaint, re.IGNORECASE):
        return Amendment(replace(request, effort=None), f"does not take effort {request.effort}; used its default")
    if names(_SCHEMA_WORDS):
        feature = "json_schema" if re.search("schema", sent, re.IGNORECASE) else "json_mode"
        return drop(feature, "does not enforce the reply's schema; asked for it in the prompt and checked it here")
    for parameter in ("stream_options", "store"):
        if names(rf"\b{parameter}\b"):
            return drop(parameter, f"does not take `{parameter}`; left it out")
    for parameter in ("max_completion_tokens", "max_tokens"):
        if names(rf"\b{parameter}\b") and re.search(_UNKNOWN_WORDS, complaint, re.IGNORECASE):
            return drop(parameter, f"does not take `{parameter}`; used the other name for it")
    if names(_CAP_WORDS) and "full_cap" not in request.without:
        numbers = [int(number) for number in re.findall(r"\b\d{4,7}\b", complaint.replace(",", ""))]
        lower = [number for number in numbers if number < request.max_output_tokens]
        cap = min(lower) if len(lower) == 1 else _MODEST_CAP
        if cap < request.max_output_tokens:
            lowered = replace(request, max_output_tokens=cap, without=request.without | {"full_cap"})
            return Amendment(lowered, f"does not allow {request.max_output_tokens} output tokens; asked for {cap}")
    return None
