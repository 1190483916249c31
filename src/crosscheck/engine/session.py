"""What a call leaves for later calls with the same `session_id`, and takes from earlier ones. Without one, nothing."""

import sqlite3
from collections.abc import Callable, Iterable, Sequence

from crosscheck.backends.panelist import Panelist
from crosscheck.engine.run import Run
from crosscheck.store import claims, deliverables, memories
from crosscheck.store.claims import ClaimKind, SessionClaim
from crosscheck.store.memories import MemoryKind

_MAX_ENTRIES = 50
_MAX_CHARACTERS = 4000
_ORDER: tuple[MemoryKind, ...] = ("decision", "fact", "open_question")
_REMEMBERED_AS: dict[ClaimKind, MemoryKind] = {"consensus": "decision", "support": "fact"}


async def deliver(run: Run, text: str, authors: Iterable[Panelist]) -> None:
    """The call's product, which `audit` takes when it is given only the session."""
    by = sorted({f"{each.backend.name}:{each.model or ''}" for each in authors})
    made = deliverables.Deliverable(run.id, run.tool, text, by)
    await _write(run, lambda database, session_id: deliverables.add(database, session_id, made))


async def record_claims(run: Run, concluded: Sequence[SessionClaim]) -> None:
    """The consensus comes first."""
    await _write(run, lambda database, session_id: claims.add(database, session_id, run.id, concluded))


async def remember(run: Run, concluded: Sequence[SessionClaim]) -> None:
    def write(database: sqlite3.Connection, session_id: str) -> None:
        for claim in concluded:
            kind, text = _REMEMBERED_AS.get(claim.kind, "open_question"), claim.text
            content = text if len(text) <= memories.MAX_CHARACTERS else f"{text[: memories.MAX_CHARACTERS - 1]}…"
            memories.add(
                database, session_id, kind, content, source_tool=run.tool, confidence=claim.confidence, run_id=run.id
            )

    await _write(run, write)


async def recollection(run: Run) -> str:
    """The session's live entries for a prompt: decisions first, then the newest."""
    assert run.session_id
    live = memories.entries(await run.storage.required_database(), run.session_id)
    lines, room = list[str](), _MAX_CHARACTERS
    for entry in sorted(live, key=lambda each: _ORDER.index(each.kind)):
        line = f"- {entry.kind.replace('_', ' ')}: {' '.join(entry.content.split())}"
        if len(lines) < _MAX_ENTRIES and len(line) < room:
            lines.append(line)
            room -= len(line) + 1
    if omitted := len(live) - len(lines):
        run.warn(f"{omitted} of the session's {len(live)} memory entries did not fit in the prompt.")
        lines.append(f"({omitted} more left out)")
    return "\n".join(lines)


async def _write(run: Run, write: Callable[[sqlite3.Connection, str], None]) -> None:
    if session_id := run.session_id:
        await run.try_database(lambda database: write(database, session_id))
