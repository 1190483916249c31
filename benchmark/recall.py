"""Searching 100,000 transcripts, over MCP."""

import random
import time
from contextlib import closing
from itertools import accumulate

from benchmark.bench import Row
from crosscheck.store import sessions
from crosscheck.store.database import open_database

_TRANSCRIPTS = 100_000
_WORDS_EACH = 200
_WORDS = [f"word{rank}" for rank in range(1, 20_001)]
_AS_IN_PROSE = list(accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))

# The first three words are in nearly every transcript.
QUERIES = {
    "a rare word": {"query": "word15000"},
    "the commonest word": {"query": "word1"},
    "the three commonest words": {"query": "word1 word2 word3"},
    "a phrase of the two commonest": {"query": '"word1 word2"'},
    "the commonest word, in one old session": {"query": "word1", "session_id": "session-7"},
    "the commonest word, by a rare tool": {"query": "word1", "tool": "audit"},
    "a phrase of the two commonest, by a rare tool": {"query": '"word1 word2"', "tool": "audit"},
    "the commonest word, by a common tool": {"query": "word1", "tool": "confer"},
    "the commonest word, in the last day": {"query": "word1", "since_days": 1},
}


def fill(path):
    chance, now = random.Random(0), time.time()
    with closing(open_database(path)) as database:
        for number in range(_TRANSCRIPTS):
            call = sessions.ToolCall(
                run_id=str(number),
                session_id=f"session-{number // 20}",
                tool="audit" if number % 500 == 0 else "confer",
                at=now - (_TRANSCRIPTS - number) * 300,
                wall_ms=1000,
                error_code=None,
                summary="A question. " * 13,
                path=f"/home/user/project/.crosscheck/transcripts/{number}-confer.json",
            )
            sessions.record(database, call, " ".join(chance.choices(_WORDS, cum_weights=_AS_IN_PROSE, k=_WORDS_EACH)))


def recall(bench):
    fill(path := bench.scratch / "db.sqlite")
    bench.env["CROSSCHECK_DB_PATH"] = str(path)
    with bench.mcp() as client:
        for name, arguments in QUERIES.items():
            assert client.request("tools/call", {"name": "recall", "arguments": arguments})["structuredContent"][
                "count"
            ]
            seconds = bench.median(lambda arguments=arguments: client.seconds_to_call("recall", **arguments))
            yield Row(f"`recall` in 100,000 transcripts: {name}", seconds, at_most=0.05)


SCENARIOS = [recall]
