"""Holds what a command did against what was expected of it. `verify` and `solve` share this."""

from crosscheck.engine.run import Run
from crosscheck.engine.shell import Ran
from crosscheck.system import patterns

_TAIL_CHARACTERS = 2000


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
    end = run.mask(output[-10 * _TAIL_CHARACTERS :])
    return (f"…{end[-_TAIL_CHARACTERS:]}" if len(end) > _TAIL_CHARACTERS else end) or None
