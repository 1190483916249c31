"""One question to each panelist."""

from collections.abc import Sequence
from typing import Annotated, Unpack

from msgspec import Meta

from crosscheck.backends.backend import Prompt
from crosscheck.backends.panelist import Panelist
from crosscheck.engine import session
from crosscheck.engine.answer import Answer, require_an_answer
from crosscheck.engine.arguments import Arg, Context, PathText, Quorum, Text, UntrustedInput
from crosscheck.engine.estimate import announce
from crosscheck.engine.fan_out import until_quorum
from crosscheck.engine.operation import operation
from crosscheck.engine.result import ModelResult, Outcome
from crosscheck.engine.run import Run
from crosscheck.engine.seating import seat_panel
from crosscheck.engine.structured import TEXT
from crosscheck.tools.deliberation.arguments import (
    AutoPanel,
    AutoPanelSize,
    EarlyStop,
    EarlyStopThreshold,
    ExtractClaims,
    InjectMemory,
)
from crosscheck.tools.deliberation.comparing import Agreement, Claim, check_agreement, claims_in
from crosscheck.tools.deliberation.material import briefing, instructions
from crosscheck.tools.worker_tools.workers import WorkerArgs, WorkerReport, Workers


class Conference(ModelResult, frozen=True):
    question: str
    answers: list[Answer]
    claims: list[Claim] = []
    early_stopped: bool = False
    agreement_check: Agreement | None = None
    skipped_providers: list[str] = []
    """Not needed, once the quorum had answered or the first two had agreed."""
    quorum_missed: bool = False
    worker_tools: WorkerReport | None = None

    @property
    def outcome(self) -> Outcome:
        return "incomplete" if self.quorum_missed else "ok"


@operation("reads")
async def confer(
    run: Run,
    question: Annotated[Text, Arg("The question, complete in itself.", "", positional=True, stdin=True)],
    *,
    context: Context = None,
    files: Annotated[
        Annotated[list[PathText], Meta(max_length=200)] | None,
        Arg("Text files to show the models.", "Paths to show.", metavar="FILE"),
    ] = None,
    quorum: Quorum = None,
    extract_claims: ExtractClaims = False,
    early_stop: EarlyStop = False,
    early_stop_threshold: EarlyStopThreshold = 0.7,
    auto_panel: AutoPanel = False,
    auto_panel_n: AutoPanelSize = 2,
    untrusted_input: UntrustedInput = False,
    inject_session_memory: InjectMemory = False,
    **options: Unpack[WorkerArgs],
) -> Conference:
    """Ask several models one question and get each one's own answer."""
    shown = await briefing(
        run, question, context, files=files or (), untrusted=untrusted_input, memory=inject_session_memory
    )
    prompt = Prompt(instructions("confer"), shown)
    workers = Workers(run, options)
    panel = await seat_panel(run, best=auto_panel_n if auto_panel else None)
    await announce(run, panel, prompt, TEXT)

    first = panel[:2] if early_stop and len(panel) > 2 else panel
    answers, agreement, stopped = await _ask(workers, first, prompt, quorum), None, False
    missing = (quorum or len(panel)) - sum(each.error is None for each in answers)
    if len(first) < len(panel) and missing > 0:
        agreement = await check_agreement(run, panel, question, answers)
        stopped = bool(agreement and agreement.settles(early_stop_threshold))
        if not stopped:
            answers += await _ask(workers, panel[2:], prompt, missing)
    require_an_answer(answers)

    spoke = {each.provider: each.response for each in answers if each.response}
    if missed := bool(quorum and len(spoke) < quorum and not stopped):
        run.warn(f"The quorum is {quorum}, and only {len(spoke)} answered.")
    await session.deliver(run, "\n\n---\n\n".join(spoke.values()), (each for each in panel if each.name in spoke))
    return Conference(
        question=question,
        answers=answers,
        claims=await claims_in(run, panel, question, answers) if extract_claims else [],
        early_stopped=stopped,
        agreement_check=agreement,
        skipped_providers=[each.name for each in panel if all(each.name != said.provider for said in answers)],
        quorum_missed=missed,
        worker_tools=workers.report(),
    )


async def _ask(workers: Workers, panel: Sequence[Panelist], prompt: Prompt, quorum: int | None) -> list[Answer]:
    async def answer(panelist: Panelist) -> Answer:
        said, _ = await workers.ask(panelist, prompt, TEXT, purpose="confer")
        return said

    return [each for each in await until_quorum(map(answer, panel), quorum, lambda said: said.error is None) if each]
