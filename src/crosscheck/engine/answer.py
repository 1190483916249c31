"""One panelist's reply as it appears in a result."""

from collections.abc import Callable, Sequence
from typing import Literal, TypeVar

import msgspec
from msgspec import Struct

from crosscheck.backends.panelist import Panelist
from crosscheck.backends.reply import ErrorKind, FailureKind, Reply, Usage
from crosscheck.errors import CrosscheckError, ErrorCode
from crosscheck.settings.model import CostCapMode

T = TypeVar("T")

ToolStatus = Literal["ok", "refused", "parse_error", "hop_budget_exhausted", "cost_cap_exceeded"]


class InnerCall(Struct, frozen=True):
    """A request for a worker tool."""

    hop: int
    name: str
    status: ToolStatus
    reason: str | None = None


class CostCap(Struct, frozen=True):
    cap_usd: float
    mode: CostCapMode
    exceeded: bool = False
    blocked: bool = False


class Answer(Struct, frozen=True, kw_only=True):
    """Has exactly one of `response` and `error`."""

    provider: str
    model: str | None
    round: int | None = None
    response: str | None = None
    truncated: bool = False
    error: str | None = None
    error_kind: ErrorKind | None = None
    failure: FailureKind | None = None
    retry_after_s: float | None = None
    cache_hit: bool = False
    canary_leaked: bool = False
    inner_tool_calls: list[InnerCall] = []
    cost_cap: CostCap | None = None
    elapsed_ms: int
    attempts: int
    usage: Usage


class Rating(Struct, frozen=True):
    """One panelist's score for something, from 0 to 1."""

    provider: str
    score: float
    rationale: str


def as_answer(panelist: Panelist, reply: Reply[T], text_of: Callable[[T], str] = str) -> Answer:
    """`text_of` gives the gist of a structured reply, whose fields the result holds elsewhere."""
    truncated = bool(reply.failure and reply.failure.kind is FailureKind.TRUNCATED)
    # The start of a text is still worth reading; the start of a list of scores or objections would mislead.
    failure = None if truncated and isinstance(reply.value, str) else reply.failure
    return Answer(
        provider=panelist.name,
        model=reply.model,
        response=None if failure or reply.value is None else text_of(reply.value),
        truncated=truncated,
        error=failure.message if failure else None,
        error_kind=failure.error_kind if failure else None,
        failure=failure.kind if failure else None,
        retry_after_s=failure.retry_after_s if failure else None,
        cache_hit=bool(reply.usage.cache_hits) and not reply.usage.calls,
        canary_leaked=reply.canary_leaked,
        elapsed_ms=reply.usage.wall_ms,
        attempts=reply.attempts,
        usage=reply.usage,
    )


def failures_of(answers: Sequence[Answer]) -> list[str]:
    return [f"{each.provider}: {each.error.rstrip('.')}." for each in answers if each.error]


def all_failed(answers: Sequence[Answer], what: str = "No model answered.", **work: object) -> CrosscheckError:
    """`work` is anything else that was done, which the caller has paid for."""
    return CrosscheckError(
        ErrorCode.ALL_PROVIDERS_FAILED,
        " ".join([what, *failures_of(answers)]),
        "Fix the causes named, or choose other providers.",
        transient=any(each.failure and each.failure.transient for each in answers),
        **msgspec.to_builtins({"answers": answers, **work}),
    )


def require_an_answer(answers: Sequence[Answer]) -> None:
    if all(each.error for each in answers):
        raise all_failed(answers)
