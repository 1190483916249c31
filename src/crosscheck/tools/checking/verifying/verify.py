"""Checks that need no model."""

import asyncio
import re
import shlex
import time
from collections.abc import Mapping
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import replace

from crosscheck.clock import elapsed_ms
from crosscheck.engine.arguments import Arg, Repo, SessionId
from crosscheck.engine.fan_out import together
from crosscheck.engine.operation import operation
from crosscheck.engine.result import Outcome, Result
from crosscheck.engine.run import Run
from crosscheck.engine.shell import Isolation, Limits, require_shell
from crosscheck.errors import CrosscheckError
from crosscheck.system.patterns import PatternError
from crosscheck.tools.checking.fetching.egress import Egress
from crosscheck.tools.checking.verifying.checks import KINDS, ShellCheck, UrlHead, read_check
from crosscheck.tools.checking.verifying.commands import command_fault, tail, why_it_did_not_run

_AT_ONCE = 4
_QUOTED = r"""(?s)\\.|'[^']*'|"(?:\\.|[^"\\])*+\""""
# Only a guide for hosts: `read_check` does the validating.
_FIELDS = {
    "kind": {"enum": list(KINDS)},
    **{name: {"type": "string"} for name in ("id", "target_text", "value")},
    "values": {"type": "array", "items": {"type": "string"}},
    "case_insensitive": {"type": "boolean"},
    **{name: {"type": "string"} for name in ("cmd", "expect_stdout_contains", "expect_stdout_regex", "url")},
    **{name: {"type": "number"} for name in ("expect_exit", "expect_status", "timeout_s")},
}
_Given = Annotated[dict[str, Any], Meta(extra_json_schema={"properties": _FIELDS})]


class Checked(Struct, frozen=True, kw_only=True):
    id: str = ""
    kind: str = ""
    passed: bool
    reason: str | None = None
    undecided: bool = False
    """It was malformed or refused, or could not be run, so its failure says nothing about what it checks."""
    exit_code: int | None = None
    status: int | None = None
    stdout: str | None = None
    stderr: str | None = None
    """The end of each, for a command that failed."""
    isolation: Isolation | None = None
    elapsed_ms: int = 0


class Verified(Result, frozen=True):
    all_passed: bool
    summary: str
    checks_run: int
    results: list[Checked]

    @property
    def outcome(self) -> Outcome:
        if any(not each.passed and not each.undecided for each in self.results):
            return "negative"
        return "ok" if self.all_passed else "incomplete"


@operation("adds")
async def verify(
    run: Run,
    checks: Annotated[
        Annotated[list[_Given], Meta(min_length=1, max_length=200)],
        Arg("Each as JSON, or @FILE with a list of them.", "", positional=True),
    ],
    *,
    allow_shell: Annotated[bool, Arg("Run `shell` checks, if your config allows commands.", "")] = False,
    session_id: SessionId = None,
    repo: Repo = None,
) -> Verified:
    """Check a text, a sandboxed command or a URL, with no model.

    Each check is like {"kind": "contains", "target_text": "ab", "value": "a"}. A command sees no project files.
    """
    turn = asyncio.Semaphore(_AT_ONCE)

    async def timed(number: int, given: Mapping[str, Any]) -> Checked:
        async with turn:
            started = time.monotonic()
            checked = await _check(run, given, allow_shell)
        id_, kind = str(given.get("id") or f"check{number}"), str(given.get("kind", ""))
        return replace(checked, id=id_[:200], kind=kind[:40], elapsed_ms=elapsed_ms(started))

    results = await together(timed(number, given) for number, given in enumerate(checks, 1))
    passed, undecided = sum(each.passed for each in results), sum(each.undecided for each in results)
    summary = f"{passed} of {len(results)} passed" + (f"; {undecided} could not be checked" if undecided else "")
    return Verified(passed == len(results), summary, len(results), results)


async def _check(run: Run, given: Mapping[str, Any], allow_shell: bool) -> Checked:
    try:
        check = read_check(given)
        if isinstance(check, UrlHead):
            return await _head(run, check)
        if isinstance(check, ShellCheck):
            return await _shell(run, check, allow_shell)
        fault = await check.fault()
    except (ValueError, PatternError, CrosscheckError) as error:
        return Checked(passed=False, reason=str(error), undecided=True)
    return Checked(passed=not fault, reason=fault)


async def _head(run: Run, check: UrlHead) -> Checked:
    egress, expected = await Egress.of(run), check.expect_status
    seconds = min(check.timeout_s, run.settings.fetch.timeout_s)
    status = (await egress.visit("HEAD", egress.permit(check.url), seconds=seconds, stop_at=expected)).status
    fault = None if status == expected else f"The server answered {status}, not {expected}."
    return Checked(passed=not fault, reason=fault, status=status)


async def _shell(run: Run, check: ShellCheck, allowed: bool) -> Checked:
    if not allowed:
        raise ValueError("A shell check runs only with allow_shell (--allow-shell).")
    argv = _argv(check.cmd)
    ran = await (await require_shell(run)).run(argv, Limits(timeout_s=check.timeout_s))
    obstacle = why_it_did_not_run(run, argv, ran)
    expected = check.expect_exit, check.expect_stdout_contains, check.expect_stdout_regex
    fault = obstacle or await command_fault(ran, *expected)
    return Checked(
        passed=not fault,
        reason=fault,
        undecided=bool(obstacle),
        exit_code=ran.exit_code,
        stdout=fault and tail(run, ran.stdout),
        stderr=fault and tail(run, ran.stderr),
        isolation=ran.isolation,
    )


def _argv(command: str) -> list[str]:
    try:
        argv = shlex.split(command)
    except ValueError as error:
        raise ValueError(f"`cmd` cannot be split into words: {error}.") from error
    if not argv:
        raise ValueError("`cmd` is empty.")
    # `echo a && false` would otherwise pass, as one echo.
    if re.search(r"[|&;<>\n]", re.sub(_QUOTED, "", command.strip())):
        raise ValueError("`cmd` is not run by a shell. For pipes and the like, write it as sh -c '...'.")
    return argv
