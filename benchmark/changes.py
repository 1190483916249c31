"""Changes to review, made from the standard library's source so that they are real code that nobody tuned to."""

import itertools
import re
import sysconfig
from pathlib import Path

from benchmark.bench import THREE_VENDORS
from harness.model_server import opinion
from harness.repository import Repository

_FILE_LINES = 200
_PROBLEMS = ["Result is lost when the input is empty", "Lock is not held during the update", "Handle leaks on error"]


def _stretches_of_code():
    library = Path(sysconfig.get_path("stdlib"))
    for path in sorted([*library.glob("*.py"), *library.glob("asyncio/*.py"), *library.glob("email/*.py")]):
        lines = path.read_text(encoding="utf-8").splitlines(keepends=True)
        yield from (lines[at : at + _FILE_LINES] for at in range(0, len(lines) - _FILE_LINES, _FILE_LINES))


def changed_repository(root, files, changed_lines):
    """One commit, and an uncommitted edit to `changed_lines` lines in the middle of every file."""
    repository = Repository.create(root)
    names = (f"pkg{n // 50}/module{n}.py" for n in range(files))
    contents = dict(zip(names, itertools.cycle(_stretches_of_code()), strict=False))
    repository.commit({name: "".join(lines) for name, lines in contents.items()})
    for name, lines in contents.items():
        edited = [f"{line.rstrip()}  # checked\n" for line in lines[90 : 90 + changed_lines]]
        repository.write({name: "".join(lines[:90] + edited + lines[90 + changed_lines :])})
    return repository


def with_findings(call):
    """Each reviewer reports two of three problems, so that there is something to ground, merge and examine."""
    if call.purpose != "review":
        return None
    places = re.findall(r"^### (\S+) \(.*\n(?:(?!###).*\n)*? *(\d+) \+\|(.*)", call.user[:60_000], re.MULTILINE)
    findings = [
        {"title": title, "severity": "high", "file": file, "line": int(line), "quote": quote, "explanation": title * 4}
        for title, (file, line, quote) in zip(_PROBLEMS, places, strict=False)
    ]
    left_out = THREE_VENDORS.index(call.vendor)
    return opinion(*findings[:left_out], *findings[left_out + 1 :])
