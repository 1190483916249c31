"""Runs the project's approved test commands, for a review of tests."""

from collections.abc import Callable

from crosscheck.engine.fan_out import together
from crosscheck.engine.run import Run
from crosscheck.engine.shell import open_shell
from crosscheck.engine.wording import count_of, names
from crosscheck.errors import CrosscheckError, ErrorCode
from crosscheck.reviews.briefing.brief import Background
from crosscheck.reviews.finding import Claim, Report, Severity, own_report
from crosscheck.reviews.result import TestExecution, TestRun
from crosscheck.reviews.running.workbench import Workbench, excerpt
from crosscheck.reviews.subjects.subject import Subject

_SHELL_COULD_NOT_RUN_IT = (126, 127)
_SHORTER_CHARACTERS = 500


async def run_tests(run: Run, subject: Subject) -> TestExecution:
    if refusal := _refusal(run):
        return refusal
    commands = run.loaded.test_commands
    try:
        bench = await Workbench.open(run, await open_shell(run), await subject.all_paths())
    except CrosscheckError as error:
        return TestExecution("policy_blocked" if error.code is ErrorCode.SHELL_DISABLED else "inconclusive", str(error))
    run.tell(f"Running {count_of(len(commands), 'test command')} (sandbox: {bench.isolation}).")
    runs = await together(
        _run_one(bench, command, run.mask(command), run.settings.tests.timeout_s) for command in commands
    )
    run.canary.watch("\n".join(each.output for each in runs))
    for outcome in ("failed", "inconclusive"):
        if found := [f"`{each.command}` {each.ending}" for each in runs if each.outcome == outcome]:
            return TestExecution(outcome, f"{names(found)}.", runs, bench.isolation)
    return TestExecution("passed", "", runs, bench.isolation)


def _refusal(run: Run) -> TestExecution | None:
    listed, settings = run.loaded.test_commands, run.settings.tests
    if not listed:
        return TestExecution("not_run", "The project lists no tests.commands in its crosscheck.toml.")
    steps = [
        *([] if settings.enabled else ["run `crosscheck setup --enable-tests`"]),
        *([] if run.loaded.trusts_test_commands else ["approve the project's commands with `crosscheck trust`"]),
    ]
    return TestExecution("policy_blocked", f"To allow them, {names(steps)}.") if steps else None


async def _run_one(bench: Workbench, command: str, shown: str, timeout_s: float) -> TestRun:
    ran = await bench.run(command, timeout_s)
    no_result = ran.exit_code is None or ran.exit_code in _SHELL_COULD_NOT_RUN_IT
    return TestRun(
        command=shown,
        outcome="inconclusive" if no_result else "failed" if ran.exit_code else "passed",
        ending=ran.problem
        or ("names a program that the sandbox lacks" if no_result else f"exited with {ran.exit_code}"),
        exit_code=ran.exit_code,
        output=excerpt(ran.stdout),
        elapsed_ms=ran.elapsed_ms,
    )


def for_reviewers(execution: TestExecution) -> list[Background]:
    def told(cut: Callable[[str], str]) -> str:
        return "\n\n".join(f"$ {each.command}\n{cut(each.output)}\n({each.ending})" for each in execution.runs)

    introduction = (
        f"crosscheck ran the project's tests on this code, with no network, and the outcome was: {execution.outcome}. "
        "A failure is reported separately, so report only its cause. This is what they printed:"
    )
    text, shorter = told(lambda output: output), told(lambda output: output[-_SHORTER_CHARACTERS:])
    section = Background(name="test run", introduction=introduction, text=text, trim_order=7, shorter=shorter)
    return [section] if execution.runs else []


def failures(execution: TestExecution, first_index: int) -> list[Report]:
    """As a finding, a failure reaches `--fail-on`, the to-dos and every format."""
    claim = Claim(
        title="The project's tests fail",
        severity=Severity.HIGH,
        category="tests",
        explanation=f"crosscheck ran them on a copy of this code: {execution.reason}",
        recommendation="Make them pass. If they do elsewhere, they may need what the sandbox lacks: the network, "
        "or an ignored, secret or binary file.",
    )
    return [own_report(claim, first_index)] if execution.outcome == "failed" else []
