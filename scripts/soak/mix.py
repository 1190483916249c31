"""The calls. Each has a mark of its own in all that it sends, so that requests, answers and records can be traced."""

import json
import random
import re
import shutil
import signal
from dataclasses import dataclass, field
from pathlib import Path

from harness.repository import Repository

APIS = ("anthropic", "openai", "gemini")
LANES = ("claude", "codex", "opencode")
MARK = re.compile(r"soak\d+x")
CHANGE = re.compile(r"soak\d+x_change\d+")
BUG = "planted_bug"
CANCEL = "cancel"
TIMEOUT_SECONDS = 4

_FATES = {None: 89, CANCEL: 10, signal.SIGTERM: 0.5, signal.SIGKILL: 0.5}
_COMMAND_FATES = {None: 55, CANCEL: 15, signal.SIGTERM: 15, signal.SIGKILL: 15}
_WEIGHTS = {"review": 10, "confer": 5}


@dataclass
class Call:
    mark: str
    tool: str
    by_command: bool
    fate: object
    fate_after_s: float
    rng: random.Random
    arguments: dict = field(default_factory=dict)
    changes: set = field(default_factory=set)
    """What a review has to show to a reviewer."""
    has_bug: bool = False
    pages: list = field(default_factory=list)
    """What came back. The first is the result or the error."""
    ending: str = "unanswered"
    signals: set = field(default_factory=set)
    """Those that its process was sent, perhaps after it had ended."""

    def __str__(self):
        return f"{self.mark} ({self.tool}, {'command' if self.by_command else 'MCP'}, {self.ending})"

    @property
    def may_be_unrecorded(self):
        return signal.SIGKILL in self.signals and self.ending != "answered"

    @property
    def summary(self):
        result = self.pages[0] if self.ending == "answered" else {}
        return result.get("error_code") or result.get("verdict") or self.ending


def draw(seed, number, tools):
    """The first calls take the tools in turn, so that a short run has them all."""
    rng = random.Random(f"{seed} {number}")
    tool = tools[number] if number < len(tools) else rng.choices(tools, [_WEIGHTS.get(each, 1) for each in tools])[0]
    by_command = rng.random() < 0.08
    fates = _COMMAND_FATES if by_command else _FATES
    (fate,) = rng.choices(list(fates), list(fates.values()))
    return Call(f"soak{number}x", tool, by_command, fate, rng.random() * (2 if by_command else 0.4), rng)


def prepare(call, fields, home_repository, own_url):
    """Fills in its arguments, and makes the files that they name."""
    rng, text = call.rng, f"Is {call.mark} safe?"
    panel = rng.sample(APIS, rng.randint(2, 3)) + rng.sample(LANES, rng.random() < 0.3)
    shared = {"providers": panel, "session_id": call.mark, "timeout": f"{TIMEOUT_SECONDS}s"}
    shared |= {"max_cost_usd": rng.choice([0.05, 0.2])} if rng.random() < 0.1 else {}
    if call.tool in ("review", "merge", "bench", "create", "create_cheap"):
        shared["repo"] = str(_repository(call, home_repository))
    nodes = [{"id": name, "task": text, "difficulty": "low", "depends_on": ["a"] * (name != "a")} for name in "abc"]
    own = {
        "review": {"kind": rng.choice(["code", "code", "security"]), "quorum": rng.choice([None, None, 1])},
        "merge": {"files": ["findings.json"]},
        "bench": {"goldens_dir": "goldens"},
        "confer": {"question": text, "quorum": rng.choice([None, 1]), "extract_claims": rng.random() < 0.3},
        "coordinate": {"topic": text},
        "triangulate": {"question": text},
        "critique": {"proposal": text},
        "debate": {"topic": text, "max_rounds": 2, "structured": rng.random() < 0.5},
        "plan": {"goal": text, "max_rounds": 1},
        "delegate": {"tool_call": "confer", "via": panel[-1], "args": {"question": text}},
        "pick": {"decision": text, "options": [{"name": "A"}, {"name": "B"}], "criteria": [{"name": "cost"}]},
        "audit": {"output_to_audit": text, "coalesce": rng.random() < 0.5},
        "fetch": {"url": f"{own_url}/{call.mark}"},
        "solve": {"problem": text, "verifier": {"kind": "regex_response", "pattern": rng.choice(["soak", "never"])}},
        "verify": {"checks": [{"kind": "regex_match", "target_text": text, "value": "so+ak"}]},
        "create": {"instruction": text},
        "create_cheap": {"instruction": text},
        "orchestrate": rng.choice([{"goal": text}, {"dag": {"nodes": nodes}, "context": text}]),
        "explain": {"session_id": f"soak{rng.randrange(int(call.mark[4:-1]) + 1)}x"},
        "recall": {"query": "safe"},
        "recommend_panel": {"purpose": "confer"},
        "session_memory": {"action": "add", "kind": "fact", "content": text},
        "config_pin": {"action": "show"},
        "job": {"job_id": "0" * 24},
        "ping": {"echo": text},
    }.get(call.tool, {})
    given = {name: value for name, value in shared.items() if name in fields} | own
    call.arguments = {name: value for name, value in given.items() if value}


def finding(mark, file):
    return {
        "title": f"The {BUG} of {mark} loses data",
        "severity": "high",
        "category": "correctness",
        "file": file,
        "line": 1,
        "quote": f"{BUG}()",
        "explanation": "It deletes the rows.",
        "recommendation": "Remove the call.",
    }


def _repository(call, template):
    root = Path(shutil.copytree(template / ".git", template.with_name(call.mark) / ".git")).parent
    if call.tool != "review":
        golden = {"name": "one", "tool_call": "confer", "args": {"question": f"Is {call.mark} safe?"}}
        golden["verifiers"] = [{"kind": "contains", "value": call.mark}]
        found = {"findings": [finding(call.mark, "bug.py")]}
        files = {"goldens/one.json": json.dumps(golden), "findings.json": json.dumps(found), "bug.py": f"{BUG}()\n"}
        Repository(root).write(files)
        return root
    call.changes = {f"{call.mark}_change{number}" for number in range(call.rng.randint(1, 4))}
    call.has_bug = call.rng.random() < 0.4
    padding = "".join(f"value_{n} = {n}\n" for n in range(call.rng.choice([1, 1, 1, 4000])))  # to need several parts
    files = {f"file{number}.py": f"{padding}{change}()\n" for number, change in enumerate(sorted(call.changes))}
    Repository(root).write(files | ({"bug.py": f"{BUG}()  # {call.mark}\n"} if call.has_bug else {}))
    return root
