"""Holds what a command did against what was expected of it. `verify` and `solve` share this."""

import os
import re
from collections.abc import Sequence
from pathlib import PurePath

from crosscheck.engine.run import Run
from crosscheck.engine.shell import Ran
from crosscheck.system import patterns

_TAIL_CHARACTERS = 2000
_SCANNED_CHARACTERS = 20_000
_NOT_THERE = "(?i)no such file|cannot find|cannot open|not found"
_PATH = r"[\w./-]{1,1000}"


def why_it_did_not_run(run: Run, argv: Sequence[str], ran: Ran) -> str | None:
    """A command that did not start, or that wanted a file of the project, has checked nothing."""
    if ran.start_error:
        return f"The command {ran.problem}."
    complaints = "\n".join(line for line in ran.stderr.splitlines() if re.search(_NOT_THERE, line))
    missed = {PurePath(path).name for path in re.findall(_PATH, complaints)} - {"", ".."}
    for word in re.findall(_PATH, " ".join(argv[1:])):
        if PurePath(word).name in missed and os.path.exists(run.top / word):  # noqa: PTH110 - it never raises
            return (
                f"The command cannot see {word}: it runs in an empty folder. Put a script in `cmd` itself, or give "
                "the full path and list that in shell.readable_paths."
            )
    return None


async def command_fault(ran: Ran, exit_code: int, contains: str | None, pattern: str | None) -> str | None:
    """None when it did as expected. It never says what output was expected, since a model may be told the fault."""
    if ran.problem:
        return f"The command {ran.problem}."
    if ran.exit_code != exit_code:
        return f"The command exited with {ran.exit_code}, not {exit_code}."
    if contains and contains not in ran.stdout:
        return "The output lacks the expected text."
    if pattern and not await patterns.search(pattern, ran.stdout):
        return "The output does not match the expected pattern."
    return None


def tail(run: Run, output: str) -> str | None:
    """Masked before it is cut, or the cut could leave part of a secret that no longer looks like one."""
    end = run.mask(output[-_SCANNED_CHARACTERS:])
    return (f"…{end[-_TAIL_CHARACTERS:]}" if len(end) > _TAIL_CHARACTERS else end) or None
