"""One question to each panelist."""

from pathlib import Path
from typing import Annotated, Unpack

import msgspec
from msgspec import Struct

from crosscheck.backends.backend import Prompt
from crosscheck.backends.panelist import Panelist
from crosscheck.backends.reply import ErrorKind, FailureKind, Reply, Usage
from crosscheck.engine.arguments import (
    MAX_TEXT_CHARACTERS,
    Arg,
    Everyone,
    Exclude,
    ModelArgs,
    Providers,
    Quorum,
    invalid_argument,
)
from crosscheck.engine.estimate import estimate, refuse_if_too_costly
from crosscheck.engine.fan_out import until_quorum
from crosscheck.engine.operation import operation
from crosscheck.engine.panel import choose_panel, warn_of_left_out, wish_of
from crosscheck.engine.prompting import fence, read_prompt
from crosscheck.engine.run import Run
from crosscheck.engine.structured import TEXT
from crosscheck.errors import CrosscheckError, ErrorCode

_PROMPTS = Path(__file__).with_name("prompts")


class Answer(Struct, frozen=True, kw_only=True):
    """Has exactly one of `response` and `error`."""

    provider: str
    model: str | None
    response: str | None = None
    truncated: bool = False
    error: str | None = None
    error_kind: ErrorKind | None = None
    failure: FailureKind | None = None
    retry_after_s: float | None = None
    cache_hit: bool = False
    elapsed_ms: int
    attempts: int
    usage: Usage


class Conference(Struct, frozen=True, kw_only=True):
    tool: str
    question: str
    answers: list[Answer]
    skipped_providers: list[str] = []
    """Cancelled once the quorum had answered."""
    skipped_unknown_providers: list[str] = []
    blocked_by_allowlist: list[str] = []
    usage: Usage
    warnings: list[str] = []


@operation(read_only=True)
async def confer(
    run: Run,
    question: Annotated[str, Arg("The question, complete in itself.", positional=True, stdin=True)],
    *,
    context: Annotated[
        str | None, Arg("Material that the question is about: code, a diff, a design.", metavar="TEXT|-", stdin=True)
    ] = None,
    providers: Providers = None,
    all: Everyone = False,
    exclude: Exclude = None,
    quorum: Quorum = None,
    **_: Unpack[ModelArgs],
) -> Conference:
    """Ask several models one question and get each one's own answer.

    They answer at the same time and cannot see each other. API models see only the question and the
    context; agent CLIs can also read a copy of the repository.
    """
    prompt = _prompt(question, context)
    panel = await choose_panel(run, wish_of(providers, all, exclude, run.settings.providers))
    warn_of_left_out(run, panel)
    estimates = [await estimate(run, member, [run.request(member, prompt, TEXT)]) for member in panel.members]
    await refuse_if_too_costly(run, estimates)
    run.tell(f"Asking {', '.join(each.recipient for each in estimates)}.")

    async def answer(member: Panelist) -> Answer:
        return as_answer(member, await run.ask(member, prompt, TEXT, purpose="confer"))

    results = await until_quorum(map(answer, panel.members), quorum, lambda result: result.error is None)
    answers = [result for result in results if result]
    await _raise_unless_answered(run, answers)
    return Conference(
        tool=run.tool,
        question=question,
        answers=answers,
        skipped_providers=[member.name for member, result in zip(panel.members, results, strict=True) if not result],
        skipped_unknown_providers=[*panel.unavailable, *panel.unrecognised],
        blocked_by_allowlist=panel.blocked,
        usage=run.usage,
        warnings=run.warnings,
    )


def as_answer(panelist: Panelist, reply: Reply[str]) -> Answer:
    failure = None if reply.value else reply.failure  # the start of a truncated answer is still worth reading
    return Answer(
        provider=panelist.name,
        model=reply.model,
        response=reply.value,
        truncated=bool(reply.failure and reply.failure.kind is FailureKind.TRUNCATED),
        error=failure.message if failure else None,
        error_kind=failure.error_kind if failure else None,
        failure=failure.kind if failure else None,
        retry_after_s=failure.retry_after_s if failure else None,
        cache_hit=bool(reply.usage.cache_hits),
        elapsed_ms=reply.usage.wall_ms,
        attempts=reply.attempts,
        usage=reply.usage,
    )


def _prompt(question: str, context: str | None) -> Prompt:
    if not question.strip():
        raise invalid_argument("The question is empty.", "Say what you want to ask.")
    if len(question) + len(context or "") > MAX_TEXT_CHARACTERS:
        message = f"The question and its context are longer than {MAX_TEXT_CHARACTERS:,} characters."
        raise CrosscheckError(ErrorCode.TOO_LARGE, message, "Send only the part that the question is about.")
    material = f"{fence('CONTEXT', context)}\n\n" if context and context.strip() else ""
    return Prompt(read_prompt(_PROMPTS, "confer"), f"{material}{question}")


async def _raise_unless_answered(run: Run, answers: list[Answer]) -> None:
    error = (await run.terms()).budget.tripped
    if error is None and all(answer.error for answer in answers):
        error = CrosscheckError(
            ErrorCode.ALL_PROVIDERS_FAILED,
            "No model answered. " + " ".join(f"{each.provider}: {str(each.error).rstrip('.')}." for each in answers),
            "Fix the causes named, or choose other providers.",
            transient=any(each.failure and each.failure.transient for each in answers),
        )
    if error:
        error.details |= msgspec.to_builtins({"answers": answers, "usage": run.usage, "session_id": run.session_id})
        raise error
