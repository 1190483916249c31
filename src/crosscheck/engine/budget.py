"""The cost limits. A call reserves its likely cost before it leaves, so a panel cannot overshoot them."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from msgspec import Struct

from crosscheck.backends.panelist import Panelist
from crosscheck.backends.prices import Tokens
from crosscheck.engine.ledger import Ledger
from crosscheck.errors import CrosscheckError, ErrorCode

LIKELY_REPLY_TOKENS = 4000


def likely_cost(panelist: Panelist, prompt_tokens: int, max_output_tokens: int) -> float:
    tokens = Tokens(prompt_tokens, min(max_output_tokens, LIKELY_REPLY_TOKENS))
    return panelist.backend.listing(panelist.model).charge(tokens)


class Reservations:
    """What the calls in flight are expected to cost."""

    def __init__(self) -> None:
        self.amounts: list[float] = []
        self._released = asyncio.Event()

    def release(self, usd: float) -> None:
        self.amounts.remove(usd)
        self._released.set()
        self._released = asyncio.Event()

    async def wait_for_release(self) -> None:
        await self._released.wait()


class Breaker(Struct, frozen=True):
    name: str
    """Its key under `circuit_breakers`."""
    limit_usd: float
    spent: Callable[[], float]
    reservations: Reservations
    remedy: str

    def trip(self, needed_usd: float) -> CrosscheckError:
        spent = self.spent()
        return CrosscheckError(
            ErrorCode.CIRCUIT_BREAKER_TRIPPED,
            f"An estimated ${needed_usd:.3g}{f' on top of ${spent:.3g} spent' if spent else ''} would pass the cost "
            f"limit of ${self.limit_usd:g}.",
            self.remedy,
            breaker=self.name,
            config_key=f"circuit_breakers.{self.name}",
        )


class Budget:
    def __init__(self, call_limit_usd: float, day_limit_usd: float, ledger: Ledger, today: Reservations) -> None:
        """`today` is shared with the other calls of this process."""
        raise_it = "Send less or ask fewer models, or raise --max-cost or circuit_breakers.max_call_cost_usd."
        wait = "That limit covers the last 24 hours: wait, or raise circuit_breakers.max_day_cost_usd."
        breakers = [
            Breaker("max_call_cost_usd", call_limit_usd, lambda: ledger.charged_usd, Reservations(), raise_it),
            Breaker("max_day_cost_usd", day_limit_usd, ledger.charged_today, today, wait),
        ]
        self._breakers = [breaker for breaker in breakers if breaker.limit_usd]
        self.tripped: CrosscheckError | None = None

    def refusal(self, usd: float) -> CrosscheckError | None:
        """The error to give when this much would not fit beside what has really been spent."""
        over = (breaker for breaker in self._breakers if usd and breaker.spent() + usd > breaker.limit_usd)
        return next((breaker.trip(usd) for breaker in over), None)

    @asynccontextmanager
    async def reserve(self, usd: float) -> AsyncIterator[CrosscheckError | None]:
        """Yields None once the amount is held, or the refusal. Record the real spend before leaving the block."""
        while (refusal := self.refusal(usd)) is None and (crowded := self._crowded(usd)):
            await crowded.reservations.wait_for_release()
        if refusal:
            self.tripped = refusal
            yield refusal
            return
        for breaker in self._breakers:
            breaker.reservations.amounts.append(usd)
        try:
            yield None
        finally:
            for breaker in self._breakers:
                breaker.reservations.release(usd)

    def _crowded(self, usd: float) -> Breaker | None:
        for breaker in self._breakers:
            held = sum(breaker.reservations.amounts)
            if usd and held and breaker.spent() + held + usd > breaker.limit_usd:
                return breaker
        return None
