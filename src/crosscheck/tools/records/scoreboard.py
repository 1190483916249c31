"""How often each provider has turned out to be right."""

from typing import Annotated

from msgspec import Meta

from crosscheck.engine.arguments import Arg, Count
from crosscheck.engine.operation import operation
from crosscheck.engine.result import Result
from crosscheck.engine.run import Run
from crosscheck.store import activity
from crosscheck.store.activity import Event, Standing, Totals


class Scoreboard(Result, frozen=True):
    providers: list[Standing]
    totals: Totals
    recent_events: list[Event] = []


@operation("reads")
async def scoreboard(
    run: Run,
    *,
    top_k: Annotated[Count, Arg("How many providers to list.", "", metavar="N")] = 20,
    recent_limit: Annotated[
        Annotated[int, Meta(ge=0, le=500)],
        Arg("How many of the latest wins, losses and delegations to list, up to 500.", "Events to list.", metavar="N"),
    ] = 0,
) -> Scoreboard:
    """Show how often each provider has turned out to be right."""
    async with run.storage.records() as database:
        return Scoreboard(
            activity.standings(database)[:top_k],
            activity.totals(database),
            activity.recent_events(database, recent_limit),
        )
