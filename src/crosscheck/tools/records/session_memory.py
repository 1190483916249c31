"""Reads and edits what a session remembers."""

from typing import Annotated, Literal

from msgspec import Meta

from crosscheck.engine.arguments import Arg, Share
from crosscheck.engine.operation import operation
from crosscheck.engine.result import Result
from crosscheck.engine.run import Run
from crosscheck.engine.wording import names
from crosscheck.errors import invalid_argument
from crosscheck.store import memories
from crosscheck.store.memories import Entry, MemoryKind
from crosscheck.tools.records.arguments import Session

Action = Literal["list", "add", "mark_stale", "clear"]

_Label = Annotated[str, Meta(pattern=r"\S", max_length=200)]
_Content = Annotated[str, Meta(pattern=r"\S", max_length=memories.MAX_CHARACTERS)]
_TAKES = {"list": ("kinds",), "add": ("kind", "content"), "mark_stale": ("ids", "kinds"), "clear": ()}


class SessionMemory(Result, frozen=True):
    action: Action
    session_id: str
    rows: list[Entry] = []
    count: int | None = None
    id: int | None = None
    marked_stale: int | None = None
    deleted: int | None = None


@operation("destroys")
async def session_memory(
    run: Run,
    action: Annotated[Action, Arg("What to do.", "", positional=True)],
    session_id: Session,
    *,
    kind: Annotated[MemoryKind | None, Arg("For add: what it is.", "For add.")] = None,
    content: Annotated[_Content | None, Arg("For add: up to 2000 characters.", metavar="TEXT|-", stdin=True)] = None,
    source_tool: Annotated[_Label | None, Arg("For add: where it came from.", "", metavar="NAME")] = None,
    confidence: Annotated[Share | None, Arg("For add: from 0 to 1.", "", metavar="X")] = None,
    kinds: Annotated[
        list[MemoryKind] | None, Arg("For list and mark_stale: only these.", "A filter.", metavar="A,B", commas=True)
    ] = None,
    include_stale: Annotated[bool, Arg("For list: stale entries too.", "")] = False,
    limit: Annotated[Annotated[int, Meta(ge=1, le=500)], Arg("For list: at most 500.", "", metavar="N")] = 50,
    ids: Annotated[
        Annotated[list[int], Meta(max_length=10_000)] | None,
        Arg("For mark_stale: only these. Default: all.", metavar="ID"),
    ] = None,
    reason: Annotated[_Label, Arg("For mark_stale: why.", "", metavar="TEXT")] = "manual",
) -> SessionMemory:
    """List or edit a session's facts, decisions and open questions."""
    # A filter that was ignored would have far more deleted or retired than the caller meant.
    given = {"kind": kind, "content": content, "kinds": kinds, "ids": ids}
    if stray := [f"`{name}`" for name, value in given.items() if value is not None and name not in _TAKES[action]]:
        hint = (
            "`add` takes `kind` and `content`; `mark_stale` chooses by `ids` and `kinds`; `clear` deletes every entry."
        )
        raise invalid_argument(f"`{action}` does not take {names(stray)}.", hint)
    async with run.storage.records() as database:
        if action == "clear":
            return SessionMemory(action, session_id, deleted=memories.clear(database, session_id))
        if action == "mark_stale":
            marked = memories.mark_stale(database, session_id, reason, ids=ids, kinds=kinds or ())
            return SessionMemory(action, session_id, marked_stale=marked)
        if action == "add":
            if not (kind and content):
                raise invalid_argument(
                    "`add` needs `kind` and `content`.", "The kinds are fact, open_question and decision."
                )
            added = memories.add(database, session_id, kind, content, source_tool=source_tool, confidence=confidence)
            return SessionMemory(action, session_id, id=added)
        rows = memories.entries(database, session_id, kinds=kinds or (), include_stale=include_stale, limit=limit + 1)
    if len(rows) > limit:
        run.warn(f"There are older entries than these {limit}.")
    return SessionMemory(action, session_id, rows[:limit], len(rows[:limit]))
