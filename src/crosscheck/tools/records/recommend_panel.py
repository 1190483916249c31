"""The router's choice, with its reasons."""

import asyncio
from typing import Annotated

from msgspec import Struct

from crosscheck.backends.panelist import Panelist
from crosscheck.clock import DAY_SECONDS, days_ago
from crosscheck.engine.arguments import Arg, Count, Text
from crosscheck.engine.operation import operation
from crosscheck.engine.panel import Wish, resolve, seat, wish_of
from crosscheck.engine.result import Result
from crosscheck.engine.router import Candidate, rank
from crosscheck.engine.run import Run
from crosscheck.engine.seating import seat_panel
from crosscheck.engine.wording import count_of, names
from crosscheck.settings.model import provider_of
from crosscheck.store import calls
from crosscheck.tools.records.arguments import Days


class Recommended(Struct, frozen=True):
    provider: str
    model: str | None
    score: float
    error_rate: float | None
    calls: int
    avg_cost_usd: float | None
    avg_wall_ms: int | None
    rationale: str


class Basis(Struct, frozen=True):
    purpose: str
    n_requested: int
    n_available: int
    history_calls: int
    cold_start: bool
    window_seconds: int


class Recommendation(Result, frozen=True):
    recommended: list[Recommended]
    meta: Basis


@operation("reads")
async def recommend_panel(
    run: Run,
    purpose: Annotated[Text, Arg("The kind of model call: confer, debate, review, audit, ...", positional=True)],
    *,
    n: Annotated[Count, Arg("How many to recommend.", "", metavar="N")] = 2,
    exclude: Annotated[list[str] | None, Arg("Providers to leave out.", "", metavar="A,B", commas=True)] = None,
    since_days: Annotated[Days, Arg("How far back to look.", "", metavar="N")] = 30,
    available_only: Annotated[bool, Arg("Choose from the default panel, not from every known provider.", "")] = True,
) -> Recommendation:
    """Recommend providers for a purpose, by their reliability, cost and record."""
    purpose = purpose.strip().lower()
    candidates = await (seat_panel(run) if available_only else _everyone_known(run))
    ranking = await rank(run, candidates, purpose, since_days)
    if not ranking.history_calls:
        known = await run.try_database(lambda database: calls.purposes(database, days_ago(since_days)))
        if known and purpose not in known:
            run.warn(f"No call had the purpose {purpose[:40]!r}. There is a history for {names(known)}.")
    return Recommendation(
        [_recommended(each, ranking.cold_start) for each in ranking.candidates[:n]],
        Basis(purpose, n, len(candidates), ranking.history_calls, ranking.cold_start, round(since_days * DAY_SECONDS)),
    )


async def _everyone_known(run: Run) -> list[Panelist]:
    wish = wish_of(run)
    await resolve(run, wish)  # refuses a misspelt name in `exclude`
    wanted = [
        name
        for name, backend in run.backends.items()
        if backend.traits.takes_prompt and run.allows(name) and name not in map(provider_of, wish.exclude)
    ]
    return [panelist for panelist, _ in await asyncio.gather(*(seat(run, name, Wish()) for name in wanted))]


def _recommended(candidate: Candidate, cold_start: bool) -> Recommended:
    who, history = candidate.panelist, candidate.history
    weight = f"weight {candidate.weight:.2f}"
    if history is None:
        return Recommended(who.name, who.model, candidate.score, None, 0, None, None, f"untried; {weight}")
    cost = history.avg_cost_usd
    record = f"{history.error_rate:.0%} of {count_of(history.calls, 'call')} failed"
    price = "cost unknown" if cost is None else f"${cost:.4f} an answer"
    return Recommended(
        provider=who.name,
        model=who.model,
        score=candidate.score,
        error_rate=round(history.error_rate, 4),
        calls=history.calls,
        avg_cost_usd=cost and round(cost, 8),
        avg_wall_ms=history.avg_wall_ms,
        rationale=f"too little history; {weight}" if cold_start else f"{record}; {price}; {weight}",
    )
