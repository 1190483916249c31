"""What comes back from a model: a value or a typed failure, and what it took."""

from collections.abc import Iterable
from enum import StrEnum, auto
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

from msgspec import Struct, field
from msgspec.structs import replace

T = TypeVar("T")

MAX_QUOTED_CHARACTERS = 400
"""How much of a server's or a program's own words goes into a failure's message."""

ErrorKind = Literal["auth", "rate_limit", "server", "client", "timeout", "network", "parse", "other"]
ModelSource = Literal["served", "pinned", "banner", "transcript", "unknown"]


class FailureKind(StrEnum):
    AUTH = auto()
    QUOTA = auto()
    RATE_LIMIT = auto()
    SERVER = auto()
    CLIENT = auto()
    TIMEOUT = auto()
    NETWORK = auto()
    STREAM_CUT = auto()
    TRUNCATED = auto()
    REFUSAL = auto()
    EMPTY = auto()
    INVALID_OUTPUT = auto()
    UNABLE = auto()
    TOO_LARGE = auto()
    COST_LIMIT = auto()
    UNAVAILABLE = auto()
    CANCELLED = auto()

    @property
    def transient(self) -> bool:
        return self in (self.RATE_LIMIT, self.SERVER, self.NETWORK, self.STREAM_CUT)


def kind_of_status(status: int) -> FailureKind:
    return _KINDS_BY_STATUS.get(status, FailureKind.SERVER if status >= 500 else FailureKind.CLIENT)


_KINDS_BY_STATUS = {
    401: FailureKind.AUTH,
    402: FailureKind.QUOTA,
    403: FailureKind.AUTH,
    408: FailureKind.SERVER,
    409: FailureKind.SERVER,
    413: FailureKind.TOO_LARGE,
    429: FailureKind.RATE_LIMIT,
}
_ERROR_KINDS: dict[FailureKind, ErrorKind] = {
    FailureKind.AUTH: "auth",
    FailureKind.QUOTA: "rate_limit",
    FailureKind.RATE_LIMIT: "rate_limit",
    FailureKind.SERVER: "server",
    FailureKind.CLIENT: "client",
    FailureKind.TOO_LARGE: "client",
    FailureKind.TIMEOUT: "timeout",
    FailureKind.NETWORK: "network",
    FailureKind.STREAM_CUT: "network",
    FailureKind.EMPTY: "parse",
    FailureKind.INVALID_OUTPUT: "parse",
}


class Failure(Struct, frozen=True):
    kind: FailureKind
    message: str
    retry_after_s: float | None = None
    final: bool = False
    """The backend has retried by itself, so trying again would only multiply that."""

    @property
    def error_kind(self) -> ErrorKind:
        """The coarser class that results carry beside the exact kind."""
        return _ERROR_KINDS.get(self.kind, "other")


class Usage(Struct, frozen=True):
    calls: int = 0
    cache_hits: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_tokens: int = 0
    """The part of `prompt_tokens` that the vendor read from its own cache."""
    cost_usd: float | None = 0.0
    """None when any call had no known price: unknown is never zero."""
    estimated: bool = False
    """A token count was not reported, or a price is not known."""
    wall_ms: int = 0


def total_usage(usages: Iterable[Usage], wall_ms: int) -> Usage:
    parts = list(usages)
    costs = [part.cost_usd for part in parts]
    return Usage(
        calls=sum(part.calls for part in parts),
        cache_hits=sum(part.cache_hits for part in parts),
        prompt_tokens=sum(part.prompt_tokens for part in parts),
        completion_tokens=sum(part.completion_tokens for part in parts),
        cached_tokens=sum(part.cached_tokens for part in parts),
        cost_usd=None if None in costs else round(sum(cost or 0.0 for cost in costs), 8),
        estimated=any(part.estimated for part in parts),
        wall_ms=wall_ms,
    )


class Attempt(Struct, frozen=True):
    """What one try left behind, for the run folder."""

    text: str
    failure: Failure | None
    warnings: tuple[str, ...]
    last_activity: float
    exit_code: int | None
    log_folder: Path | None

    def log(self, name: Literal["stdout", "stderr"]) -> bytes:
        """Empty unless a program was run."""
        try:
            return (self.log_folder / name).read_bytes() if self.log_folder else b""
        except OSError:
            return b""


class Reply(Struct, Generic[T], frozen=True):
    """The outcome of asking one panelist one thing, over all attempts.

    A value beside a failure is what arrived before things went wrong, such as the start of a truncated answer.
    """

    value: T | None = None
    failure: Failure | None = None
    model: str | None = None
    model_source: ModelSource = "unknown"
    attempts: int = 0
    usage: Usage = field(default_factory=Usage)
    history: tuple[Attempt, ...] = ()
    canary_leaked: bool = False

    @property
    def error(self) -> str | None:
        return self.failure.message if self.failure else None


def in_turn(first: Reply[Any], then: Reply[T]) -> Reply[T]:
    """The later reply, with what both took."""
    usage = total_usage([first.usage, then.usage], first.usage.wall_ms + then.usage.wall_ms)
    attempts, history = first.attempts + then.attempts, first.history + then.history
    leaked = first.canary_leaked or then.canary_leaked
    return replace(then, attempts=attempts, usage=usage, history=history, canary_leaked=leaked)
