"""Which limits bind a call."""

from collections.abc import Callable

from crosscheck.engine.budget import DOLLARS, SECONDS, TOKENS, Breaker, Measure
from crosscheck.engine.ledger import Ledger
from crosscheck.engine.runtime import Runtime
from crosscheck.settings.model import CircuitBreakers


def call_breaker(runtime: Runtime, limits: CircuitBreakers, asked_usd: float | None, ledger: Ledger) -> Breaker:
    configured = limits.max_call_cost_usd
    limit = asked_usd or configured
    if runtime.door == "mcp" and configured:  # a host may only lower it
        limit = min(limit, configured)
    remedy = "Send less or ask fewer models, or raise --max-cost or circuit_breakers.max_call_cost_usd."
    return Breaker("max_call_cost_usd", limit, DOLLARS, lambda: ledger.charged_usd, remedy)


def lasting_breakers(runtime: Runtime, limits: CircuitBreakers, ledger: Ledger) -> list[Breaker]:
    """Those that span calls. The calls in this process see each other's reservations."""

    def breaker(key: str, measure: Measure, spent: Callable[[], float], advice: str, session_id: str = "") -> Breaker:
        remedy = f"{advice}, or raise circuit_breakers.{key}."
        return Breaker(key, getattr(limits, key), measure, spent, remedy, runtime.reservations(key, session_id))

    day = breaker("max_day_cost_usd", DOLLARS, ledger.charged_today, "That limit covers the last 24 hours: wait")
    if not (session_id := ledger.session_id):
        return [day]
    anew, used = "Start a new session", ledger.session_use
    return [
        day,
        breaker("max_session_cost_usd", DOLLARS, lambda: used().charged_usd, anew, session_id),
        breaker("max_session_tokens", TOKENS, lambda: used().totals.total_tokens, anew, session_id),
        breaker("max_session_wall_seconds", SECONDS, lambda: used().totals.wall_ms / 1000, anew, session_id),
    ]
