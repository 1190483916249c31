"""The claims graph: what a session's panels concluded, and what supported or attacked that."""

import json
import re
import sqlite3
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

ClaimKind = Literal["consensus", "support", "dissent", "open_question"]

_LINK_TO_CONSENSUS = {"support": "supports", "dissent": "attacks", "open_question": "derives_from"}
_SAME_CLAIM = 0.7
_COMPARED = 500


class SessionClaim(Struct, frozen=True):
    kind: ClaimKind
    text: str
    confidence: float | None = None
    providers: Sequence[str] = ()


def add(database: sqlite3.Connection, session_id: str, run_id: str, claims: Sequence[SessionClaim]) -> None:
    """The first is the consensus, to which the others are linked."""
    with database:
        database.execute("BEGIN IMMEDIATE")
        rows = database.execute(
            "SELECT id, text FROM claims WHERE session_id = ? ORDER BY id DESC LIMIT ?", (session_id, _COMPARED)
        )
        known = {id_: _words(text) for id_, text in rows}
        consensus_id = 0
        for claim in claims:
            added = database.execute(
                "INSERT INTO claims (session_id, run_id, kind, text, confidence, providers) VALUES (?, ?, ?, ?, ?, ?)",
                (session_id, run_id, claim.kind, claim.text, claim.confidence, json.dumps(claim.providers)),
            )
            id_, words = added.lastrowid or 0, _words(claim.text)
            links = [(id_, other, "merges_with") for other, theirs in known.items() if _are_alike(words, theirs)]
            if consensus_id:
                links.append((id_, consensus_id, _LINK_TO_CONSENSUS[claim.kind]))
            database.executemany("INSERT INTO claim_links VALUES (?, ?, ?)", links)
            known[id_], consensus_id = words, consensus_id or id_


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


def _are_alike(one: set[str], other: set[str]) -> bool:
    return bool(one) and len(one & other) / len(one | other) >= _SAME_CLAIM
