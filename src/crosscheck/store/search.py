"""Full-text search of the transcripts. Any text is a valid query."""

import re
import sqlite3
from collections.abc import Sequence
from itertools import accumulate, islice

from msgspec import Struct

CANDIDATES = 1000
"""Only the newest matches are ranked, since ranking takes a look-up for each."""

_OPERATORS = ("AND", "OR", "NOT")
_MAX_NESTING = 8
_FILLER = (
    "a about an and are as at be by did do does for how i in is it of on or our that the this to was we what when "
    "which who why with"
)
_HIT = "\x02([^\x02\x03]*)\x03"
_BEFORE, _AFTER = 60, 160
_HITS_COMPARED = 100


class Match(Struct, frozen=True):
    session_id: str | None
    tool: str
    ts: int
    """In milliseconds since 1970."""
    path: str | None
    snippet: str
    score: float
    """bm25: lower is better."""


def index(database: sqlite3.Connection, tool_call: int | None, tool: str, text: str) -> None:
    database.execute("INSERT INTO transcripts (rowid, text, tag) VALUES (?, ?, ?)", (tool_call, text, _tag(tool)))


def _tag(tool: str) -> str:
    """A word that nobody searches for, by which the index can skip other tools' transcripts."""
    return f"tool{tool.encode().hex()}0"


def expression(query: str) -> str:
    """In FTS5's syntax, and empty when there is no word to look for. Operators that do not add up are words."""
    query = re.sub("[“”]", '"', query)
    pieces = [each for each in re.findall(r'"[^"]*"|[()]|[^\s"()]+', query) if each in "()" or _has_word(each)]
    if any(each in _OPERATORS for each in pieces) and (joined := _with_operators(pieces)):
        return joined
    words = [each for each in pieces if _has_word(each)]
    telling = [each for each in words if each.lower().rstrip("?.,") not in _FILLER.split()]
    return " AND ".join(dict.fromkeys(map(_quoted, telling or words)))


def _has_word(piece: str) -> bool:
    return any(map(str.isalnum, piece))


def _quoted(piece: str) -> str:
    return piece if piece.startswith('"') else f'"{piece}"'


def _with_operators(pieces: Sequence[str]) -> str | None:
    parts, wants_operand = list[str](), True
    for piece in pieces:
        if piece == "NOT" and parts[-1:] == ["AND"]:
            parts[-1] = piece
            continue
        follows_operand = piece in (*_OPERATORS, ")")
        if follows_operand and wants_operand:
            return None
        if not follows_operand and not wants_operand:
            parts.append("AND")
        parts.append(piece if follows_operand or piece == "(" else _quoted(piece))
        wants_operand = piece in (*_OPERATORS, "(")
    depths = list(accumulate((each == "(") - (each == ")") for each in parts))
    return None if wants_operand or depths[-1] or min(depths) < 0 or max(depths) > _MAX_NESTING else " ".join(parts)


def search(
    database: sqlite3.Connection,
    wanted: str,
    most: int,
    *,
    session_id: str | None,
    tool: str | None,
    since: float | None,
) -> tuple[list[Match], bool]:
    """The best matches for an `expression`, and whether there were older ones that went unranked."""
    given = {"session_id = :session": session_id, "tool = :tool": tool, "at >= :since": since}
    filters = " AND ".join(clause for clause, value in given.items() if value is not None)
    values = {"session": session_id, "tool": tool, "since": since, "limit": CANDIDATES + 1}
    values["wanted"] = f"({wanted}) AND {_tag(tool)}" if tool else wanted
    if session_id or since:  # the index can then skip what came before and after
        span = database.execute(f"SELECT min(id), max(id) FROM tool_calls WHERE {filters}", values).fetchone()
        filters += " AND transcripts.rowid BETWEEN {} AND {}".format(*(each or 0 for each in span))
    found = database.execute(
        f"""SELECT id, bm25(transcripts, 1, 0) FROM transcripts CROSS JOIN tool_calls ON id = transcripts.rowid
        WHERE transcripts MATCH :wanted AND {filters or "TRUE"} ORDER BY transcripts.rowid DESC LIMIT :limit""",
        values,
    ).fetchall()
    best = sorted(found[:CANDIDATES], key=lambda row: row[1])[:most]
    return [_match(database, wanted, *row) for row in best], len(found) > CANDIDATES


def _match(database: sqlite3.Connection, wanted: str, row: int, score: float) -> Match:
    # Not snippet(), whose time grows with the square of the number of hits.
    session_id, tool, at, path, marked = database.execute(
        """SELECT session_id, tool, at, path, highlight(transcripts, 0, char(2), char(3))
        FROM transcripts CROSS JOIN tool_calls ON id = :row
        WHERE transcripts MATCH :wanted AND transcripts.rowid = :row""",
        {"wanted": wanted, "row": row},
    ).fetchone()
    return Match(session_id, tool, round(at * 1000), path, _snippet(marked), float(f"{score:.4g}"))


def _snippet(marked: str) -> str:
    """Around the first place with the most different hits."""
    starts = [hit.start() for hit in islice(re.finditer(_HIT, marked), _HITS_COMPARED)]
    best = max(starts, key=lambda at: len(set(re.findall(_HIT, marked[at : at + _AFTER].lower()))), default=0)
    start, end = max(best - _BEFORE, 0), best + _AFTER
    before, after = marked[start:best], marked[best:end]
    if start:
        before = "…" + re.sub(r"^\S*\s", "", before)
    if end < len(marked):
        after = re.sub(r"\s\S*$", "", after) + "…"
    # A phrase can be cut in two, and its marks must still come in pairs.
    text = re.sub("^(…?)([^\x02]*\x03)", "\\1\x02\\2", before) + re.sub("(\x02[^\x03]*?)(…?)$", "\\1\x03\\2", after)
    return " ".join(text.split()).replace("\x02", "[[").replace("\x03", "]]")
