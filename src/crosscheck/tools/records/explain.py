"""Where a session's time and money went."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Annotated

from msgspec import Struct

from crosscheck.backends.reply import Usage, total_usage
from crosscheck.engine.arguments import Arg, Count
from crosscheck.engine.operation import operation
from crosscheck.engine.result import Result
from crosscheck.engine.run import Run
from crosscheck.engine.wording import count_of, duration
from crosscheck.errors import not_found
from crosscheck.settings.model import provider_of
from crosscheck.store import calls, sessions
from crosscheck.store.calls import CallRecord
from crosscheck.store.sessions import ToolCall
from crosscheck.tools.records.arguments import Session


class Row(Struct, frozen=True):
    run_id: str
    purpose: str
    provider: str
    model: str | None
    prompt_tokens: int
    completion_tokens: int
    cost_usd: float | None
    elapsed_ms: int
    cache_hit: bool = False
    failure: str | None = None


class Summary(Struct, frozen=True):
    run_id: str
    tool: str
    ts: int
    status: str
    """`ok`, an error's code, or `unfinished` for a call that was killed or is still running."""
    wall_ms: int | None = None
    summary: str = ""
    path: str | None = None


class Explanation(Result, frozen=True):
    session_id: str
    totals: Usage
    """Here and below, `wall_ms` adds up the model calls, some of which ran at once."""
    by_purpose: dict[str, Usage]
    by_provider: dict[str, Usage]
    transcripts: list[Summary]
    rows: list[Row]
    applied_filters: dict[str, list[str]]
    text: str | None = None


@operation("reads")
async def explain(
    run: Run,
    session_id: Session,
    *,
    include_text: Annotated[bool, Arg("Draw the calls as a tree.", "Draw a tree.")] = True,
    max_transcripts: Annotated[
        Count, Arg("How many of the latest tool calls to list.", "Tool calls to list.", metavar="N")
    ] = 50,
    only_purpose: Annotated[
        list[str] | None, Arg("Count only model calls with these purposes.", "", metavar="A,B", commas=True)
    ] = None,
    only_provider: Annotated[list[str] | None, Arg("Or to these providers.", "", metavar="A,B", commas=True)] = None,
) -> Explanation:
    """Show a session's model calls, with their tokens, cost and time."""
    async with run.storage.records() as database:
        every, finished = calls.of_session(database, session_id), sessions.tool_calls(database, session_id)
        if not every:
            latest = ", ".join(calls.latest_sessions(database))
            hint = f"The latest sessions are {latest}." if latest else "Give your calls a session_id."
            raise not_found(f"No model was called in the session {session_id}.", hint)
    purposes, providers = (
        [each.strip().lower() for each in only_purpose or ()],
        list(map(provider_of, only_provider or ())),
    )
    counted = [
        each
        for each in every
        if (not purposes or each.purpose in purposes) and (not providers or each.provider in providers)
    ]
    by_run = _grouped(counted, lambda each: each.run_id)
    summaries = sorted((_summary(own[0], finished.get(id_)) for id_, own in by_run.items()), key=lambda each: each.ts)
    listed = summaries[-max_transcripts:]
    if len(listed) < len(summaries):
        run.warn(f"Only the latest {len(listed)} of {len(summaries)} tool calls are listed. The totals count them all.")
    filters = {"only_purpose": purposes, "only_provider": providers}
    return Explanation(
        session_id=session_id,
        totals=_total(counted),
        by_purpose={name: _total(own) for name, own in _grouped(counted, lambda each: each.purpose).items()},
        by_provider={name: _total(own) for name, own in _grouped(counted, lambda each: each.provider).items()},
        transcripts=listed,
        rows=[
            Row(*(getattr(call, name) for name in Row.__struct_fields__))
            for each in listed
            for call in by_run[each.run_id]
        ],
        applied_filters={name: value for name, value in filters.items() if value},
        text=_tree(session_id, _total(counted), listed, by_run) if include_text else None,
    )


def _grouped(made: Sequence[CallRecord], key: Callable[[CallRecord], str]) -> dict[str, list[CallRecord]]:
    groups = defaultdict(list)
    for each in made:
        groups[key(each)].append(each)
    return groups


def _total(made: Sequence[CallRecord]) -> Usage:
    usages = (
        Usage(
            int(not c.cache_hit),
            int(c.cache_hit),
            c.prompt_tokens,
            c.completion_tokens,
            c.cached_tokens,
            c.cost_usd,
            c.estimated,
        )
        for c in made
    )
    return total_usage(usages, sum(each.elapsed_ms for each in made))


def _summary(first: CallRecord, call: ToolCall | None) -> Summary:
    if call is None:
        return Summary(first.run_id, first.tool, round(first.at * 1000) - first.elapsed_ms, "unfinished")
    status = call.error_code or "ok"
    return Summary(call.run_id, call.tool, round(call.at * 1000), status, call.wall_ms, call.summary, call.path)


def exact_cost(usage: Usage) -> str:
    return "cost unknown" if usage.cost_usd is None else f"{'~' * usage.estimated}${usage.cost_usd:.4f}"


def _spending(usage: Usage) -> str:
    return f"{usage.prompt_tokens:,} in, {usage.completion_tokens:,} out, {exact_cost(usage)}"


def _tree(session_id: str, totals: Usage, listed: Sequence[Summary], by_run: dict[str, list[CallRecord]]) -> str:
    lines = [f"{session_id}: {count_of(totals.calls, 'model call')}, {_spending(totals)}"]
    for tool_call in listed:
        is_last, own = tool_call is listed[-1], by_run[tool_call.run_id]
        took = "" if tool_call.wall_ms is None else f", {duration(tool_call.wall_ms)}"
        status = "" if tool_call.status == "ok" else f" [{tool_call.status}]"
        lines.append(f"{'`' if is_last else '|'}-- {tool_call.tool}{status}: {_spending(_total(own))}{took}")
        lines += [f"{' ' if is_last else '|'}   {'`' if each is own[-1] else '|'}-- {_leaf(each)}" for each in own]
    return "\n".join(lines)


def _leaf(call: CallRecord) -> str:
    who = " ".join([call.purpose, call.provider, *(call.model or "").split()])
    used = "from the cache" if call.cache_hit else f"{_spending(_total([call]))}, {duration(call.elapsed_ms)}"
    return f"{who} [{call.failure}]: {used}" if call.failure else f"{who}: {used}"
