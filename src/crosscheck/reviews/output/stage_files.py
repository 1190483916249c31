"""The files that record one stage of a run: a reviewer's, or the judge's."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from crosscheck.backends.reply import Attempt
from crosscheck.clock import timestamp
from crosscheck.reviews.result import Seat

DONE = "done.json"
STREAM_LOG, STDERR_LOG = "stream.jsonl", "stderr.log"


def as_json(data: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(data)) + b"\n"


def stage_files(run_id: str, seat: Seat, attempts: Sequence[Attempt], artifacts: dict[str, bytes]) -> dict[str, bytes]:
    """In the order in which to write them. `artifacts` and `done.json` are kept only if the stage succeeded."""
    succeeded = seat.status == "success"
    stream = b"".join(map(_stream, attempts))
    events = list(_events(stream))
    last: Any = next((event for event in reversed(events) if isinstance(event, dict)), {})
    status = {
        "status": seat.status,
        "error": seat.error,
        "exit_code": attempts[-1].exit_code if attempts else None,
        "timed_out": seat.status == "timed_out",
        "attempts": seat.attempts,
        "missing_artifacts": [] if succeeded else [*artifacts, DONE],
        "validation_errors": seat.validation_errors,
        "stream_log": STREAM_LOG,
        "stderr_log": STDERR_LOG,
        "last_activity_at": timestamp(max(each.last_activity for each in attempts)) if attempts else None,
        "last_event_type": last.get("type"),
        "stream_event_count": len(events),
        "stream_parse_errors": events.count(None),
        "warnings": seat.warnings,
    }
    files = {STREAM_LOG: stream, STDERR_LOG: b"".join(each.log("stderr") for each in attempts)}
    files |= (artifacts if succeeded else {}) | {"status.json": as_json(status)}
    return files | ({DONE: as_json({"run_id": run_id, "finished_at": timestamp(time.time())})} if succeeded else {})


def _stream(attempt: Attempt) -> bytes:
    """What a program printed or, for a server, one event with what it sent."""
    if printed := attempt.log("stdout"):
        return printed.removesuffix(b"\n") + b"\n"
    event = {"type": "failure" if attempt.failure else "reply", "text": attempt.text, "failure": attempt.failure}
    return msgspec.json.encode(event) + b"\n"


def _events(stream: bytes) -> Iterator[object]:
    for line in filter(bytes.strip, stream.split(b"\n")):
        try:
            yield msgspec.json.decode(line)
        except (ValueError, RecursionError):
            yield None
