"""Decides whether a failed attempt gets another, and when. This is the only retry layer."""

import random

from msgspec import Struct

from crosscheck.backends.reply import Failure, FailureKind

_WORTH_ONE_MORE = {FailureKind.INVALID_OUTPUT, FailureKind.EMPTY}
_LONGEST_BACKOFF_SECONDS = 30


class RetryPolicy(Struct, frozen=True):
    max_attempts: int
    backoff_base_s: float

    def pause(self, failures: list[Failure], seconds_left: float) -> float | None:
        """Seconds to wait before trying again after the last of these failures, or None to give up."""
        failure = failures[-1]
        if failure.final or len(failures) >= self.max_attempts:
            return None
        if failure.kind in _WORTH_ONE_MORE:
            return None if any(earlier.kind in _WORTH_ONE_MORE for earlier in failures[:-1]) else 0.0
        if not failure.kind.transient:
            return None
        backoff = min(self.backoff_base_s * 2.0 ** (len(failures) - 1), _LONGEST_BACKOFF_SECONDS)
        pause = (failure.retry_after_s or 0.0) + backoff * random.uniform(0.5, 1.0)
        return pause if pause < seconds_left else None
