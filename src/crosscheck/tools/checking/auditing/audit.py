"""Grades a text against a rubric, by models that did not write it. They give the scores, and crosscheck the verdict."""

from collections.abc import Sequence
from typing import Annotated, Unpack

import msgspec
from msgspec import Struct

from crosscheck.backends.backend import Prompt
from crosscheck.backends.panelist import Panelist
from crosscheck.backends.reply import Failure, FailureKind, Reply
from crosscheck.engine.answer import Rating
from crosscheck.engine.arguments import Arg, Count, PanelArgs, Text
from crosscheck.engine.estimate import announce
from crosscheck.engine.fan_out import together
from crosscheck.engine.operation import operation
from crosscheck.engine.prompting import fence, prompts_beside
from crosscheck.engine.result import ModelResult, Outcome
from crosscheck.engine.run import Run
from crosscheck.engine.structured import json_reader
from crosscheck.errors import invalid_argument, not_found
from crosscheck.store import deliverables, memories
from crosscheck.store.database import tolerating_failure
from crosscheck.store.deliverables import Deliverable
from crosscheck.tools.checking.auditing.auditors import Mode, authorship, seat_judges
from crosscheck.tools.checking.auditing.grading import DEFAULT_RUBRIC, Grade, Item, Rubric, RubricItem, grade

_instructions = prompts_beside(__file__)


class _Mark(Struct, frozen=True, kw_only=True):
    id: str
    rationale: str = ""
    score: float


class _Marks(Struct, frozen=True):
    items: list[_Mark]


class Judge(Struct, frozen=True):
    provider: str
    model: str | None


class JudgesStats(Struct, frozen=True):
    total: int
    valid: int
    parse_errors: int
    refusals: int


class Audit(ModelResult, frozen=True):
    passed: bool
    overall_score: float | None
    audit_process_failure: bool
    """The audit did not reach a verdict, which says nothing about the text."""
    mode: Mode
    strict_mode: bool
    items: list[Item]
    rubric: list[RubricItem]
    auditor: Judge | None = None
    judges: list[Judge] = []
    judges_stats: JudgesStats | None = None
    obvious_failures: list[str] = []
    disagreements: list[str] = []
    validation_errors: list[str] = []
    session_memory_marked_stale: int = 0

    @property
    def asked(self) -> list[str]:
        return [each.provider for each in ([self.auditor] if self.auditor else self.judges)]

    @property
    def outcome(self) -> Outcome:
        return "incomplete" if self.audit_process_failure else "ok" if self.passed else "negative"


@operation("adds")
async def audit(
    run: Run,
    output_to_audit: Annotated[
        Text | None,
        Arg(
            "The text. Default: the session's latest product.",
            "Default: the session's latest product.",
            positional=True,
            stdin=True,
        ),
    ] = None,
    *,
    rubric: Annotated[
        Rubric | None, Arg("Up to 50 of {id, description, severity}. Default: six general items.", "Has a default.")
    ] = None,
    constraints: Annotated[str | None, Arg("What the text had to keep to.", "", metavar="TEXT")] = None,
    producing_panelists: Annotated[
        list[str] | None, Arg("Who wrote it, and so may not grade it.", "Its authors.", metavar="A,B", commas=True)
    ] = None,
    auditor: Annotated[str | None, Arg("Who grades it.", "", metavar="NAME")] = None,
    cheap_mode: Annotated[bool, Arg("Have the cheapest mid-tier model grade it, not the moderator.", "")] = True,
    allow_self_audit: Annotated[bool, Arg("Let its authors grade it.", "")] = False,
    coalesce: Annotated[bool, Arg("Have several judges vote.", "Several judges vote.")] = False,
    strict_mode: Annotated[bool, Arg("An item needs a pass from every judge.", "All must pass it.")] = False,
    max_judges: Annotated[Count, Arg("How many judges vote, at most.", "", metavar="N")] = 4,
    **_: Unpack[PanelArgs],
) -> Audit:
    """Grade a text against a rubric, by a model that did not write it."""
    rubric = rubric or list(DEFAULT_RUBRIC)
    require_distinct_ids(rubric)
    text, source = await _subject(run, output_to_audit)
    authors = authorship(run, producing_panelists or (), source.authors if source else ())
    mode, judges = await seat_judges(
        run,
        set() if allow_self_audit else authors,
        auditor=auditor,
        cheap=cheap_mode,
        coalesce=coalesce,
        most=max_judges,
    )

    replies = await _ask(run, judges, text, rubric, constraints)
    ballots = [_ballot(judge, reply, rubric) for judge, reply in zip(judges, replies, strict=True)]
    verdict = grade(rubric, ballots, strict=strict_mode)
    seats = [Judge(judge.name, reply.model) for judge, reply in zip(judges, replies, strict=True)]
    return Audit(
        passed=verdict.passed,
        overall_score=verdict.overall_score,
        audit_process_failure=verdict.process_failure,
        mode=mode,
        strict_mode=strict_mode,
        items=verdict.items,
        rubric=rubric,
        auditor=seats[0] if mode == "single" else None,
        judges=[] if mode == "single" else seats,
        judges_stats=None if mode == "single" else _stats(replies, ballots),
        obvious_failures=[each.id for each in verdict.items if each.obvious_failure_judges],
        disagreements=[each.id for each in verdict.items if each.disputed],
        validation_errors=[f"{j.name}: {why}." for j, r in zip(judges, replies, strict=True) if (why := _problem(r))],
        session_memory_marked_stale=await _retract(run, source, verdict),
    )


def require_distinct_ids(rubric: Sequence[RubricItem]) -> None:
    if len({_as_key(each.id) for each in rubric}) < len(rubric):
        raise invalid_argument("Two items of the rubric have the same id.", "Give each its own.")


async def _subject(run: Run, given: str | None) -> tuple[str, Deliverable | None]:
    """The text and, if the session produced it, the record of that."""
    if given:
        database = await run.storage.database() if run.session_id else None
        return given, deliverables.latest(database, run.session_id, text=given) if database and run.session_id else None
    if not run.session_id:
        raise invalid_argument("There is nothing to audit.", "Give output_to_audit, or a session_id.")
    if latest := deliverables.latest(await run.storage.required_database(), run.session_id):
        run.tell(f"Auditing what {latest.tool} produced.")
        return latest.text, latest
    raise not_found(
        f"The session {run.session_id} has produced nothing to audit.", "Check the id, or give output_to_audit."
    )


async def _ask(
    run: Run, judges: Sequence[Panelist], text: str, rubric: Sequence[RubricItem], constraints: str | None
) -> list[Reply[_Marks]]:
    def is_whole(marks: _Marks) -> Failure | None:
        missing = ", ".join(each.id for each in rubric if _mark_for(each, marks) is None)
        return (
            Failure(FailureKind.INVALID_OUTPUT, f"it gave no single score from 0 to 1 for {missing}")
            if missing
            else None
        )

    run.canary.watch(text)
    listed = msgspec.json.encode([{"id": each.id, "description": each.description} for each in rubric]).decode()
    pieces = {"TEXT": text, "CONSTRAINTS": constraints, "RUBRIC": listed}
    shown = "\n\n".join(fence(label, piece) for label, piece in pieces.items() if piece)
    prompt = Prompt(_instructions("audit"), shown)
    reader = json_reader(_Marks, is_whole)
    await announce(run, judges, prompt, reader)
    return await together(run.ask(each, prompt, reader, purpose="audit") for each in judges)


def _as_key(id_: str) -> str:
    return id_.strip().casefold()


def _mark_for(item: RubricItem, marks: _Marks) -> _Mark | None:
    given = [each for each in marks.items if _as_key(each.id) == _as_key(item.id)]
    return given[0] if len({each.score for each in given}) == 1 and 0 <= given[0].score <= 1 else None


def _ballot(judge: Panelist, reply: Reply[_Marks], rubric: Sequence[RubricItem]) -> dict[str, Rating]:
    """A reply that is only short of some items still votes on the others."""
    is_broken = reply.failure and reply.failure.kind is not FailureKind.INVALID_OUTPUT
    if reply.value is None or is_broken or reply.canary_leaked:
        return {}
    marks = {each.id: _mark_for(each, reply.value) for each in rubric}
    return {id_: Rating(judge.name, mark.score, mark.rationale) for id_, mark in marks.items() if mark}


def _problem(reply: Reply[_Marks]) -> str | None:
    if reply.canary_leaked:
        return "it repeated the canary, so the text may have steered it, and its scores do not count"
    return reply.error and reply.error.rstrip(".")


def _stats(replies: Sequence[Reply[_Marks]], ballots: Sequence[dict[str, Rating]]) -> JudgesStats:
    failures = [reply.failure for reply, ballot in zip(replies, ballots, strict=True) if reply.failure and not ballot]
    return JudgesStats(
        total=len(replies),
        valid=sum(map(bool, ballots)),
        parse_errors=sum(each.error_kind == "parse" for each in failures),
        refusals=sum(each.kind is FailureKind.REFUSAL for each in failures),
    )


async def _retract(run: Run, source: Deliverable | None, verdict: Grade) -> int:
    """What the session learnt from a text that fails on a high-severity item is no longer passed on."""
    grave = [each.id for each in verdict.items if each.failed and each.severity == "high"]
    if source and run.session_id and grave and not verdict.process_failure:
        database = await run.storage.required_database()
        with tolerating_failure(run.warn):
            reason = f"failed an audit on {', '.join(grave)}"
            return memories.mark_stale(database, run.session_id, reason, run_id=source.run_id)
    return 0
