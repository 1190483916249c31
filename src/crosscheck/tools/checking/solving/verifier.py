"""What decides whether a proposal solves the problem."""

import time
from typing import Annotated, Literal, Self

from msgspec import Meta, Struct
from msgspec.structs import replace

from crosscheck.clock import elapsed_ms
from crosscheck.engine.run import Run
from crosscheck.engine.shell import Isolation, Limits, Ran, Shell, require_shell
from crosscheck.errors import invalid_argument
from crosscheck.system import patterns
from crosscheck.system.patterns import PatternError
from crosscheck.tools.checking.verifying.checks import Seconds, Wanted
from crosscheck.tools.checking.verifying.commands import command_fault, tail, why_it_did_not_run

_REHEARSAL_SECONDS = 1


class Verifier(Struct, frozen=True, forbid_unknown_fields=True):
    kind: Literal["shell", "regex_response"]
    cmd: list[str] = []
    expect_exit_code: int = 0
    expect_stdout_contains: Wanted | None = None
    expect_stdout_regex: Wanted | None = None
    timeout_s: Seconds = 10
    memory_mb: Annotated[int, Meta(ge=16, le=16_384)] = 256
    pattern: Wanted | None = None
    case_insensitive: bool = False

    def __post_init__(self) -> None:
        """A field of the other kind would be an expectation that nothing checks."""
        for_shell = self.cmd or self.expect_exit_code or self.expect_stdout_contains or self.expect_stdout_regex
        if self.kind == "shell" and (not self.cmd or self.pattern or self.case_insensitive):
            raise ValueError("a shell verifier needs `cmd`, and takes no `pattern` or `case_insensitive`")
        if self.kind == "regex_response" and (not self.pattern or for_shell):
            raise ValueError("a regex_response verifier needs `pattern`, and takes no `cmd` or `expect_` field")


class Verification(Struct, frozen=True, kw_only=True):
    passed: bool
    kind: str
    reason: str | None = None
    """Why the proposal failed."""
    error: str | None = None
    """Why the verifier could not tell."""
    exit_code: int | None = None
    stdout: str | None = None
    stderr: str | None = None
    isolation: Isolation | None = None
    elapsed_ms: int


class Referee(Struct, frozen=True):
    _run: Run
    _verifier: Verifier
    _shell: Shell | None

    @classmethod
    async def appoint(cls, run: Run, verifier: Verifier) -> Self:
        """Tries the verifier on nothing, so that one which cannot run is refused before a model is paid."""
        referee = cls(run, verifier, await require_shell(run) if verifier.cmd else None)
        try:
            if pattern := verifier.pattern or verifier.expect_stdout_regex:
                await patterns.search(pattern, "")
        except PatternError as error:
            raise invalid_argument(str(error), "Write it as for Python's `re`.") from error
        ran = await referee._execute("", min(verifier.timeout_s, _REHEARSAL_SECONDS))
        if ran and (obstacle := why_it_did_not_run(run, verifier.cmd, ran)):
            raise invalid_argument(obstacle, "The verifier's `cmd` is a list: the program, then each argument.")
        return referee

    async def check(self, proposal: str) -> Verification:
        verifier, started = self._verifier, time.monotonic()
        ran = await self._execute(f"{proposal}\n", verifier.timeout_s)
        try:
            fault, error = await self._fault(proposal, ran), None
        except PatternError as raised:
            fault, error = None, str(raised)
        if ran and ran.start_error:
            fault, error = None, fault
        found = Verification(
            passed=not (fault or error), kind=verifier.kind, reason=fault, error=error, elapsed_ms=elapsed_ms(started)
        )
        if ran is None:
            return found
        stdout, stderr = tail(self._run, ran.stdout), tail(self._run, ran.stderr)
        return replace(found, exit_code=ran.exit_code, stdout=stdout, stderr=stderr, isolation=ran.isolation)

    def rejection(self, reason: str) -> Verification:
        return Verification(passed=False, kind=self._verifier.kind, reason=reason, elapsed_ms=0)

    async def _execute(self, text: str, seconds: float) -> Ran | None:
        limits = Limits(timeout_s=seconds, memory_mb=self._verifier.memory_mb)
        return await self._shell.run(self._verifier.cmd, limits, stdin=text.encode()) if self._shell else None

    async def _fault(self, proposal: str, ran: Ran | None) -> str | None:
        wanted = self._verifier
        if ran:
            expected = wanted.expect_exit_code, wanted.expect_stdout_contains, wanted.expect_stdout_regex
            return await command_fault(ran, *expected)
        found = await patterns.search(wanted.pattern or "", proposal, ignore_case=wanted.case_insensitive)
        return None if found else "The reply does not match the expected pattern."
