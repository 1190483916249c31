"""How panelists have done, and their ranking for a purpose: reliable first, then cheap, then often right."""

import hashlib
import time
from collections.abc import Mapping, Sequence

import msgspec
from msgspec import Struct

from crosscheck.backends.panelist import Panelist
from crosscheck.clock import days_ago
from crosscheck.engine.run import Run
from crosscheck.store import calls, scoreboard
from crosscheck.store.calls import History

NEUTRAL = 0.5
COLD_START_CALLS = 5


class Candidate(Struct, frozen=True):
    panelist: Panelist
    score: float
    weight: float
    history: History | None


class Ranking(Struct, frozen=True):
    candidates: list[Candidate]
    """Best first."""
    history_calls: int
    cold_start: bool

    @property
    def panelists(self) -> list[Panelist]:
        return [each.panelist for each in self.candidates]


async def weights(run: Run, panelists: Sequence[Panelist]) -> dict[str, float]:
    """By panelist name."""
    known = {each.provider: each.weight for each in await run.try_database(scoreboard.records) or ()}
    return {each.name: known.get(each.name, known.get(each.backend.name, NEUTRAL)) for each in panelists}


async def record_outcome(run: Run, task: object, panelist: Panelist, *, won: bool) -> None:
    """Doing the same task again replaces the outcome, so repeating an easy one earns nothing."""
    about = f"{run.tool} {hashlib.sha256(msgspec.json.encode(task)).hexdigest()[:24]} {panelist.name}"
    await run.try_database(
        lambda database: scoreboard.record_outcome(database, about, [panelist.name], won, time.time())
    )


async def rank(run: Run, panelists: Sequence[Panelist], purpose: str, since_days: float = 30) -> Ranking:
    histories = await run.try_database(lambda database: calls.histories(database, purpose, days_ago(since_days))) or {}
    return ranking(panelists, histories, await weights(run, panelists))


def ranking(panelists: Sequence[Panelist], histories: Mapping[str, History], weight: Mapping[str, float]) -> Ranking:
    tried = {each.backend.name: histories[each.backend.name] for each in panelists if each.backend.name in histories}
    history_calls = sum(each.calls for each in tried.values())
    cold_start = history_calls < COLD_START_CALLS
    costs = [each.avg_cost_usd for each in tried.values() if each.avg_cost_usd is not None]

    def candidate(panelist: Panelist) -> Candidate:
        history, own = tried.get(panelist.backend.name), weight[panelist.name]
        score = own if cold_start else NEUTRAL
        if history and not cold_start:
            score = 0.6 * (1 - history.error_rate) + 0.3 * _cheapness(history.avg_cost_usd, costs) + 0.1 * own
        return Candidate(panelist, round(score, 4), own, history)

    candidates = sorted(map(candidate, panelists), key=lambda each: (-each.score, -each.weight, each.panelist.name))
    return Ranking(candidates, history_calls, cold_start)


def _cheapness(cost: float | None, costs: Sequence[float]) -> float:
    if cost is None:
        return 0.0
    return (max(costs) - cost) / (max(costs) - min(costs)) if max(costs) > min(costs) else 1.0
