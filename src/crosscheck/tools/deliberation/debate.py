"""Several rounds, then a moderator's synthesis: of a question, or of a plan."""

from typing import Annotated, Unpack

from msgspec import Meta, Struct

from crosscheck.backends.backend import Prompt
from crosscheck.engine import session
from crosscheck.engine.answer import Answer
from crosscheck.engine.arguments import Arg, Context, Moderator, PanelArgs, Text, UntrustedInput
from crosscheck.engine.fan_out import both
from crosscheck.engine.operation import operation
from crosscheck.engine.result import ModelResult, Outcome
from crosscheck.engine.run import Run
from crosscheck.engine.seating import seat_moderator, seat_panel
from crosscheck.tools.deliberation.arguments import (
    AutoPanel,
    AutoPanelSize,
    EarlyStop,
    EarlyStopThreshold,
    ExtractClaims,
    InjectMemory,
    Structured,
)
from crosscheck.tools.deliberation.comparing import Agreement, Claim, claims_in
from crosscheck.tools.deliberation.material import briefing, instructions
from crosscheck.tools.deliberation.moderating import sum_up
from crosscheck.tools.deliberation.rounds import Rounds
from crosscheck.tools.deliberation.synthesis import Synthesis
from crosscheck.tools.worker_tools.workers import WorkerArgs, WorkerReport, Workers

MaxRounds = Annotated[
    Annotated[int, Meta(ge=1, le=10)] | None, Arg("At most 10. Default: 3.", "Default 3.", metavar="N")
]


class Debate(ModelResult, frozen=True):
    topic: str
    synthesis: Answer | None
    rounds_completed: int
    speakers: dict[str, str]
    """Who is behind each letter that the models know each other by."""
    transcript: list[Answer]
    synthesis_structured: Synthesis | None = None
    synthesis_errors: list[str] = []
    claims: list[Claim] = []
    early_stopped: bool = False
    early_stopped_round: int | None = None
    rounds_skipped: int | None = None
    agreement_check: Agreement | None = None
    worker_tools: WorkerReport | None = None

    @property
    def outcome(self) -> Outcome:
        voices = {turn.provider for turn in self.transcript if turn.response}
        return "incomplete" if self.synthesis_errors or len(voices) < 2 else "ok"


class _Format(Struct, frozen=True, kw_only=True):
    prompt: str
    moderator: str | None
    structured: bool
    max_rounds: int | None
    best: int | None = None
    early_stop_at: float | None = None
    extract_claims: bool = False


@operation("reads")
async def debate(
    run: Run,
    topic: Annotated[Text, Arg("What to argue about.", "", positional=True, stdin=True)],
    *,
    context: Context = None,
    max_rounds: MaxRounds = None,
    moderator: Moderator = None,
    structured: Structured = False,
    extract_claims: ExtractClaims = False,
    early_stop: EarlyStop = False,
    early_stop_threshold: EarlyStopThreshold = 0.7,
    auto_panel: AutoPanel = False,
    auto_panel_n: AutoPanelSize = 3,
    untrusted_input: UntrustedInput = False,
    inject_session_memory: InjectMemory = False,
    **options: Unpack[WorkerArgs],
) -> Debate:
    """Have models argue over several rounds, then sum up."""
    shown = await briefing(run, topic, context, untrusted=untrusted_input, memory=inject_session_memory)
    how = _Format(
        prompt="debate",
        moderator=moderator,
        structured=structured,
        max_rounds=max_rounds,
        best=auto_panel_n if auto_panel else None,
        early_stop_at=early_stop_threshold if early_stop else None,
        extract_claims=extract_claims,
    )
    return await _hold(run, Workers(run, options), topic, shown, how)


@operation("reads")
async def plan(
    run: Run,
    goal: Annotated[Text, Arg("What to achieve.", "", positional=True, stdin=True)],
    *,
    constraints: Annotated[str | None, Arg("What the plan must respect.", "", metavar="TEXT")] = None,
    context: Context = None,
    max_rounds: MaxRounds = None,
    moderator: Moderator = None,
    structured: Structured = False,
    **_: Unpack[PanelArgs],
) -> Debate:
    """Have models work out numbered steps, risks and alternatives."""
    request = f"Goal: {goal}" + (f"\n\nConstraints: {constraints}" if constraints else "")
    how = _Format(prompt="plan", moderator=moderator, structured=structured, max_rounds=max_rounds)
    return await _hold(run, Workers(run, {}), goal, await briefing(run, request, context), how)


async def _hold(run: Run, workers: Workers, topic: str, shown: str, how: _Format) -> Debate:
    panel = await seat_panel(run, two=True, best=how.best)
    await seat_moderator(run, panel, how.moderator)  # one who cannot be seated is found before anything is spent
    rounds, count = Rounds(run, workers, panel, how.prompt, topic, shown), how.max_rounds or run.settings.max_rounds
    await rounds.hold(count, how.early_stop_at)

    async def claims() -> list[Claim]:
        return await claims_in(run, panel, topic, rounds.last) if how.extract_claims else []

    moderator = await seat_moderator(run, rounds.still_there, how.moderator)
    system = instructions(f"{how.prompt}_synthesis", *["structured_synthesis"] * how.structured)
    summing_up = sum_up(
        run, moderator, Prompt(system, rounds.record), rounds.speakers, rounds.spoke, structured=how.structured
    )
    summary, claimed = await both(summing_up, claims())
    if summary.structured:
        await session.record_claims(run, summary.structured.as_claims())
    return Debate(
        topic=topic,
        synthesis=None if summary.answer.error else summary.answer,
        rounds_completed=rounds.completed,
        speakers=rounds.speakers.by_letter,
        transcript=rounds.transcript,
        synthesis_structured=summary.structured,
        synthesis_errors=summary.errors,
        claims=claimed,
        early_stopped=rounds.early_stopped,
        early_stopped_round=rounds.completed if rounds.early_stopped else None,
        rounds_skipped=count - rounds.completed if rounds.early_stopped else None,
        agreement_check=rounds.agreement,
        worker_tools=workers.report(),
    )
