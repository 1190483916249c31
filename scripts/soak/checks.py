"""What must hold however the calls ended. Each check yields its complaints."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from harness.processes import survivors
from scripts.soak.mix import MARK

_READ_OTHER_CALLS = ("explain", "recall", "scoreboard", "findings")
_NEVER = ("INTERNAL", "INVALID_ARGUMENT", "STORAGE_FAILED", "CONFIG_INVALID", "GIT_FAILED")


def of_answer(call, model):
    result, text = call.pages[0], json.dumps(call.pages)
    if result.get("error_code") in _NEVER or "failed unexpectedly" in text:
        yield f"internal error: {result.get('error') or text}"
    if "database" in str(result.get("warnings")):
        yield f"lost record: {result['warnings']}"
    if call.tool not in _READ_OTHER_CALLS and (others := set(MARK.findall(text)) - {call.mark}):
        yield f"wrong caller: it was given what belongs to {sorted(others)}"
    if call.tool == "review" and result.get("verdict") in ("approve", "nothing-to-review"):
        if unseen := call.changes - model.reviewed:
            yield f"unreviewed code approved: no sound review saw {sorted(unseen)}"
        if call.has_bug:
            yield "unreviewed code approved: every reviewer who reads bug.py reports it"


def of_records(calls, model, path):
    """Only SIGKILL may cost a call its records."""
    with closing(sqlite3.connect(path)) as database:
        if (state := database.execute("PRAGMA integrity_check").fetchone()[0]) != "ok":
            yield f"damaged database: {state}"
        requests = dict(database.execute("SELECT session_id, count(*) FROM calls WHERE NOT cache_hit GROUP BY 1"))
        tool_calls = dict(database.execute("SELECT session_id, count(*) FROM tool_calls GROUP BY 1"))
    for call in calls:
        made, kept = model.requests[call.mark], requests.get(call.mark, 0)
        if made and not call.may_be_unrecorded and (kept < made or tool_calls.get(call.mark) != 1):
            yield f"{call}: lost record: {kept} of {made} requests and {tool_calls.get(call.mark, 0)} of 1 tool call"
    for marks in model.mixed:
        yield f"wrong caller: one prompt held {marks}"


def of_leftovers(env, log):
    for command in survivors(env["HOME"], patience=10):
        yield f"leftover process: {command[:200]}"
    for path in Path(env["TMPDIR"]).iterdir():
        yield f"leftover folder: {path.name}"
    _, found, rest = log.read_text(errors="replace").partition("Traceback")
    if found:
        yield f"internal error: a traceback in {log}, which ends:\n{rest[-2000:]}"
