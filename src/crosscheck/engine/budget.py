"""The circuit breakers. A request reserves what it is likely to use, so a panel cannot overshoot at its start."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager

from msgspec import Struct, field

from crosscheck.backends.panelist import Panelist
from crosscheck.backends.prices import Tokens
from crosscheck.errors import CrosscheckError, ErrorCode

LIKELY_REPLY_TOKENS = 4000


class Need(Struct, frozen=True):
    usd: float
    tokens: int


def likely_need(panelist: Panelist, prompt_tokens: int, max_output_tokens: int) -> Need:
    tokens = Tokens(prompt_tokens, min(max_output_tokens, LIKELY_REPLY_TOKENS))
    return Need(panelist.backend.listing(panelist.model).charge(tokens), tokens.prompt + tokens.completion)


class Reservations:
    """What the requests in flight are expected to use."""

    def __init__(self) -> None:
        self.amounts: list[float] = []
        self._released = asyncio.Event()

    def release(self, amount: float) -> None:
        self.amounts.remove(amount)
        self._released.set()
        self._released = asyncio.Event()

    async def wait_for_release(self) -> None:
        await self._released.wait()


class Measure(Struct, frozen=True):
    """What a breaker counts."""

    of: Callable[[Need], float]
    refusal: Callable[[float, float, float], str]
    """Takes what is needed, what has been used, and the limit."""


DOLLARS = Measure(
    lambda need: need.usd,
    lambda needed, spent, limit: (
        f"An estimated ${needed:.3g}{f' on top of ${spent:.3g} spent' if spent else ''} would pass the cost "
        f"limit of ${limit:g}."
    ),
)
TOKENS = Measure(
    lambda need: need.tokens,
    lambda needed, spent, limit: (
        f"An estimated {needed:,.0f} tokens on top of {spent:,.0f} used would pass the limit of {limit:,.0f}."
    ),
)
# Nobody knows how long a model will take, so a request may start while there is any time left.
SECONDS = Measure(lambda need: 0.001, lambda needed, spent, limit: f"The limit of {limit:g} s has been used up.")


def tripped(key: str, message: str, remedy: str) -> CrosscheckError:
    """`key` is the limit's name under `circuit_breakers`."""
    return CrosscheckError(
        ErrorCode.CIRCUIT_BREAKER_TRIPPED, message, remedy, breaker=key, config_key=f"circuit_breakers.{key}"
    )


class Breaker(Struct, eq=False):
    key: str
    limit: float
    measure: Measure
    spent: Callable[[], float]
    remedy: str
    reservations: Reservations = field(default_factory=Reservations)


class Budget:
    def __init__(self, breakers: Sequence[Breaker], above: "Budget | None" = None) -> None:
        """A stage is also bound by the budget `above` it."""
        self._above = above
        self._breakers: list[Breaker] = [each for each in breakers if each.limit] + (above._breakers if above else [])
        self.tripped: CrosscheckError | None = None
        """Set once a request has been refused. A stage beside this one, whose own requests were met, is not tripped."""

    def refusal(self, need: Need) -> CrosscheckError | None:
        """The error to give when this much would not fit beside what has really been spent."""
        return self._assess(need)[1]

    @asynccontextmanager
    async def reserve(self, need: Need) -> AsyncIterator[CrosscheckError | None]:
        """Yields None once the amount is held, or the refusal. Record the real spend before leaving the block."""
        while (obstacle := self._assess(need)) != (None, None):
            breaker, refusal = obstacle
            assert breaker
            if refusal:
                self._trip(breaker, refusal)
                yield refusal
                return
            await breaker.reservations.wait_for_release()
        for breaker in self._breakers:
            breaker.reservations.amounts.append(breaker.measure.of(need))
        try:
            yield None
        finally:
            for breaker in self._breakers:
                breaker.reservations.release(breaker.measure.of(need))

    def _trip(self, breaker: Breaker, refusal: CrosscheckError) -> None:
        """Each gets an error of its own, since each will add its own unfinished work to it."""
        self.tripped = self.tripped or CrosscheckError(
            refusal.code, refusal.message, refusal.hint, transient=False, **refusal.details
        )
        if self._above and breaker in self._above._breakers:
            self._above._trip(breaker, refusal)

    def _assess(self, need: Need) -> tuple[Breaker | None, CrosscheckError | None]:
        """The breaker in the way, with its refusal, or with none when waiting for those in flight may help."""
        crowded = None
        for breaker in self._breakers:
            if not (needed := breaker.measure.of(need)):
                continue
            try:
                spent = breaker.spent()
            except CrosscheckError as unknown:  # raising it would lose the answers that have come in
                return breaker, unknown
            if spent + needed > breaker.limit:
                message = breaker.measure.refusal(needed, spent, breaker.limit)
                return breaker, tripped(breaker.key, message, breaker.remedy)
            if spent + needed + sum(breaker.reservations.amounts) > breaker.limit:
                crowded = breaker
        return crowded, None
