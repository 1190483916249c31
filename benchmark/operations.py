"""Every operation through every door, at a usual size and at ten times that.

The model answers at once here, so each figure is all crosscheck's own work, even what a real model's wait would hide.
`update_crosscheck` is left out: its time is that of a git server.
"""

import argparse
import inspect
import json
import re
import sys

from benchmark.changes import changed_repository, with_findings
from benchmark.merging import located
from crosscheck.tools import catalog
from harness.model_server import Reply, agreeable, says
from harness.sealed import installed
from harness.web_server import WebServer

_SOURCE = inspect.getsource(argparse) * 3
_FROM_PYTHON = """
import asyncio, crosscheck, json, sys
asyncio.run(getattr(crosscheck, sys.argv[1])(**json.load(sys.stdin)))
"""
_SESSION = {"session_id": "bench"}


def _respond(call, reply):
    if call.wants("nodes"):
        return says(nodes=[{"id": id_, "task": f"Write {id_}.", "difficulty": "med"} for id_ in "abcd"])
    if call.wants("items"):
        return says(items=[{"id": id_, "score": 0.9} for id_ in re.findall(r'"id":"(\w+)"', call.user)])
    if call.wants("options"):
        scores = [{"criterion": "cost", "score": 0.5}]
        return says(options=[{"option": name, "scores": scores, "overall": 0.5} for name in "ab"])
    return with_findings(call) or (agreeable(call) if call.wanted else Reply(reply))


def _calls(bench, site, scale):
    """A repository, and each operation's arguments. Usual is 20 kB of material, 2 kB replies and 10 changed files."""
    text, repository = _SOURCE[: 20_000 * scale], changed_repository(bench.scratch / f"{scale}", 10 * scale, 8)
    bench.server.respond = lambda call: _respond(call, f"Yes.\n{text[: 2000 * scale]}")
    site.pages["/page"] = text.encode()
    golden = {"tool_call": "confer", "args": {"question": "?", "context": text}}
    check = {"kind": "contains", "value": "Yes"}
    reports = {f"reports/{who}.json": [located(bug, who) for bug in range(20 * scale)] for who in range(5)}
    files = reports | {".crosscheck/goldens/one.json": golden | {"verifiers": [check]}}
    repository.write({name: json.dumps(content) for name, content in files.items()})
    repository.write({"reports/source.py": text, ".git/info/exclude": ".crosscheck/"})
    repository.git("add", "reports")
    repository.git("commit", "--quiet", "--message", "Reports")
    asking, about = _SESSION | {"fresh": True}, _SESSION | {"fresh": True, "context": text}
    creating = asking | {"instruction": "Document it.", "documents": ["reports/source.py"]}
    return repository.root, {
        "merge": {"files": list(reports), "skip_judge": True},
        "review": asking,
        "findings": {},
        "confer": about | {"question": "Sound?"},
        "debate": about | {"topic": "Sound?"},
        "plan": about | {"goal": "Split it."},
        "coordinate": about | {"topic": "Sound?"},
        "triangulate": about | {"question": "Sound?"},
        "critique": asking | {"proposal": text},
        "pick": about | {"decision": "Which?", "options": ["a", "b"], "criteria": ["cost"]},
        "delegate": asking
        | {"tool_call": "confer", "via": "openai", "args": {"question": "?", "files": creating["documents"]}},
        "audit": asking | {"output_to_audit": text},
        "verify": {"checks": [{"kind": "contains", "value": "parser", "target_text": text[:2000]}] * 10 * scale},
        "solve": about | {"problem": "Sound?", "verifier": {"kind": "regex_response", "pattern": "Yes"}},
        "bench": {},
        "fetch": {"url": f"{site.url}/page", "force_refresh": True},
        "orchestrate": about | {"goal": "Document it."},
        "create": creating,
        "create_cheap": creating,
        "recall": {"query": "parser"},
        "explain": _SESSION,
        "session_memory": _SESSION | {"action": "list"},
        "scoreboard": {},
        "recommend_panel": {"purpose": "confer"},
        "config_pin": {"action": "show"},
        "list_providers": {},
        "ping": {},
    }


def _command_line(tool, arguments):
    """With what goes on standard input, since one argument holds only 128 kB."""
    argv, stdin = [tool], ""
    for parameter in catalog.load(tool).signature.parameters:
        value, flag = arguments.get(parameter.name), parameter.arg.flag or f"--{parameter.name.replace('_', '-')}"
        for item in value if isinstance(value, list) else [value] * bool(value):
            if parameter.arg.stdin and len(item) > 1000:
                stdin, item = item, "-"
            word = json.dumps(item) if isinstance(item, dict) else item
            argv += [word] if parameter.arg.positional else [flag] if item is True else [flag, word]
    return argv, stdin


def _milliseconds(bench, client, root, tool, arguments):
    argv, stdin = _command_line(tool, arguments)
    python = sys.executable, "-c", _FROM_PYTHON, tool
    doors = (
        lambda: client.seconds_to_call(tool, **arguments),
        lambda: bench.time_process(installed("crosscheck"), *argv, cwd=root, stdin=stdin).seconds,
        lambda: bench.time_process(*python, cwd=root, stdin=json.dumps(arguments)).seconds,
    )
    figures = [f"{1000 * bench.median(door):,.0f}" for door in doors]
    bench.server.calls.clear()
    return figures


def operations(bench):
    rows = {}
    with WebServer() as site:
        bench.configure(f'fetch.url_allowlist = ["{site.url}"]\nmax_result_bytes = 8000')
        for scale in (1, 10):
            root, calls = _calls(bench, site, scale)
            with bench.mcp(cwd=root) as client:
                paged = client.request("tools/call", {"name": "debate", "arguments": calls["debate"]})
                calls["job"] = {"job_id": paged["structuredContent"]["shortened"]["job_id"]}
                assert calls.keys() == catalog.entries().keys() - {"update_crosscheck"}
                for tool, arguments in calls.items():
                    rows.setdefault(tool, []).extend(_milliseconds(bench, client, root, tool, arguments))
    yield "\n| Milliseconds | MCP | CLI | Python | MCP, 10× | CLI, 10× | Python, 10× |\n|---|" + "---:|" * 6
    yield from (f"| `{tool}` | {' | '.join(figures)} |" for tool, figures in rows.items())


SCENARIOS = [operations]
