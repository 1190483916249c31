"""Searches what was asked and answered before."""

from typing import Annotated

from msgspec import Meta

from crosscheck.clock import days_ago
from crosscheck.engine.arguments import Arg
from crosscheck.engine.operation import operation
from crosscheck.engine.result import Result
from crosscheck.engine.run import Run
from crosscheck.errors import invalid_argument
from crosscheck.settings.mistakes import did_you_mean
from crosscheck.store import search
from crosscheck.store.search import Match
from crosscheck.tools import catalog
from crosscheck.tools.records.arguments import Days


class Recalled(Result, frozen=True):
    rows: list[Match]
    count: int
    searched_for: str
    """The query as it was understood."""
    applied_filters: dict[str, str | float]


@operation("reads")
async def recall(
    run: Run,
    query: Annotated[
        Annotated[str, Meta(pattern=r"\S", max_length=500)],
        Arg('Words that must all occur; "phrases" and AND, OR, NOT work too.', positional=True),
    ],
    *,
    k: Annotated[
        Annotated[int, Meta(ge=1, le=50)], Arg("How many to list, 1 to 50.", "How many, 1-50.", metavar="N")
    ] = 5,
    session_id: Annotated[str | None, Arg("Only this session's.", "", metavar="ID")] = None,
    tool: Annotated[str | None, Arg("Only this tool's.", "", metavar="NAME")] = None,
    since_days: Annotated[Days | None, Arg("Only from the last so many days.", "", metavar="N")] = None,
) -> Recalled:
    """Search the transcripts of earlier calls."""
    tool = tool and tool.replace("-", "_")
    if tool is not None and tool not in catalog.entries():
        hint = did_you_mean(tool, catalog.entries()) or "Name one, such as confer or review."
        raise invalid_argument(f"There is no tool called {tool[:40]!r}.", hint)
    wanted, since = search.expression(query), since_days and days_ago(since_days)
    async with run.storage.records() as database:
        rows, has_more = (
            search.search(database, wanted, k, session_id=session_id, tool=tool, since=since) if wanted else ([], False)
        )
    if has_more:
        run.warn(
            f"Only the newest {search.CANDIDATES:,} matches were ranked. Add a word or a filter to reach older ones."
        )
    if not run.settings.log_transcripts:
        run.warn("log_transcripts is off, so new calls cannot be found.")
    filters: dict[str, str | float | None] = {"session_id": session_id, "tool": tool, "since_days": since_days}
    return Recalled(rows, len(rows), wanted, {name: value for name, value in filters.items() if value})
