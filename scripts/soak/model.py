"""A model that repeats the caller's mark, goes wrong in every way that the loopback server can, and keeps count."""

import random
import threading
from collections import Counter
from dataclasses import replace

from harness.model_server import Reply, agreeable, opinion, says
from scripts.soak.mix import APIS, BUG, CHANGE, MARK, finding

_FAULT_RATES = (0, 0.1, 0.3, 0.9)
_STATUSES = (400, 401, 402, 403, 404, 408, 413, 429, 500, 503, 529)
_FAULTS = [
    *({"status": status, "text": ""} for status in _STATUSES),
    {"status": 429, "text": "", "code": "insufficient_quota"},
    {"status": 429, "text": "", "headers": {"retry-after": "1"}},
    {"status": 502, "raw": b"<html>Bad gateway</html>"},
    {"raw": b"\xff\x00 not an answer"},
    {"raw": b""},
    {"text": ""},
    {"text": "I would rather talk about something else."},
    {"text": '{"able_to_review": true, "findings": ['},
    {"text": '{"able_to_review": false, "summary": "No.", "findings": []}'},
    {"text": "[null]"},
    *[{"delay": 3600}] * 3,
]
_STREAM_FAULTS = [{"ending": ending} for ending in ("truncated", "refusal", "error", "cut", "drop")] * 2


class Model:
    def __init__(self, seed):
        self.requests = Counter()
        """By mark."""
        self.reviewed = set()
        """The changes that were in a prompt whose review was sound."""
        self.mixed = []
        self.faults = 0
        self._seed = seed
        self._turns = Counter()
        self._lock = threading.Lock()

    def respond(self, request):
        marks = set(MARK.findall(request.system + request.user))
        mark = min(marks, default="")
        with self._lock:
            self.requests[mark] += 1
            self._turns[mark, request.vendor] += 1
            rng = random.Random(f"{self._seed} {mark} {request.vendor} {self._turns[mark, request.vendor]}")
        if len(marks) > 1:
            self.mixed.append(sorted(marks))
        reply = replace(_sound(request, mark), delay=rng.choice([0, 0, 0.02, 0.1, 0.5]))
        if rng.random() < random.Random(f"{self._seed} {mark}").choice(_FAULT_RATES):
            self.faults += 1
            return replace(reply, **rng.choice(_FAULTS + _STREAM_FAULTS * (request.vendor in APIS)))
        if request.purpose == "review":
            self.reviewed.update(CHANGE.findall(request.user))
        return reply


def _sound(request, mark):
    if request.purpose == "review" and f"{BUG}()" in request.user:
        return opinion(finding(mark, "bug.py"))
    if request.purpose != "confer":
        return agreeable(request)
    if request.wants("options"):
        scores = [{"criterion": "cost", "score": 0.5, "rationale": mark}]
        return says(options=[{"option": name, "scores": scores} for name in "AB"])
    if request.wants("nodes"):
        return says(nodes=[{"id": name, "task": f"Do {mark} {name}.", "difficulty": "low"} for name in "ab"])
    return says(**_filled(request.wanted, mark)) if request.wanted else Reply(f"Yes, {mark} is safe.")


def _filled(schema, mark):
    """A list has an item for each value of the item's first choice, such as one for each line of a rubric."""
    if schema["type"] == "object":
        return {name: _filled(field, mark) for name, field in schema["properties"].items()}
    if schema["type"] == "array":
        item, fields = _filled(schema["items"], mark), schema["items"].get("properties", {})
        choice = next((name for name, field in fields.items() if "enum" in field), None)
        return [item | {choice: value} for value in fields[choice]["enum"]] if choice else [item]
    plain = {"string": f"Yes, {mark}.", "number": 0.9, "integer": 1, "boolean": True}
    return schema.get("enum", [plain[schema["type"]]])[0]
