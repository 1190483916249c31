"""A proposal, its critics and a synthesis: in full, or as one answer with the dissent."""

from typing import Annotated, Unpack

from msgspec import Struct

from crosscheck.engine.answer import Answer, all_failed
from crosscheck.engine.arguments import Arg, Context, Moderator, PanelArgs, Text, UntrustedInput
from crosscheck.engine.operation import operation
from crosscheck.engine.result import ModelResult, Outcome
from crosscheck.engine.run import Run
from crosscheck.engine.wording import names
from crosscheck.settings.model import Names
from crosscheck.tools.deliberation.arguments import InjectMemory
from crosscheck.tools.deliberation.material import briefing
from crosscheck.tools.deliberation.roles import Casting, Proceedings, RoleTurn, proceed
from crosscheck.tools.deliberation.synthesis import Dissent, KeyClaim, Synthesis
from crosscheck.tools.worker_tools.workers import WorkerArgs, WorkerReport, Workers


class Roles(Struct, frozen=True):
    proposer: str
    critics: list[str]
    synthesizer: str


class Coordination(ModelResult, frozen=True):
    topic: str
    synthesis_structured: Synthesis | None
    synthesis_answer: Answer | None
    roles: Roles
    proposal_answer: Answer
    proposal_structured: RoleTurn | None
    critique_answers: list[Answer]
    critique_structured: list[RoleTurn | None]
    """In the same order; null for a critic who failed."""
    synthesis_errors: list[str] = []
    worker_tools: WorkerReport | None = None

    @property
    def outcome(self) -> Outcome:
        return "incomplete" if self.synthesis_errors else "ok"


class Weighted(Struct, frozen=True):
    provider: str
    weight: float


class Triangulation(ModelResult, frozen=True):
    question: str
    consensus: str
    weighted_confidence: float
    key_claims: list[KeyClaim]
    dissent: list[Dissent]
    minority_report: str
    open_questions: list[str]
    panel: list[Weighted]
    providers_used: list[str]
    roles: Roles
    synthesis_errors: list[str] = []


@operation("reads")
async def coordinate(
    run: Run,
    topic: Annotated[Text, Arg("What to work out.", "", positional=True, stdin=True)],
    *,
    context: Context = None,
    proposer: Annotated[str | None, Arg("Who proposes. Default: the first panelist.", "", metavar="NAME")] = None,
    critics: Annotated[
        Names | None, Arg("Who criticises. Default: the others.", "", metavar="A,B", commas=True)
    ] = None,
    synthesizer: Annotated[str | None, Arg("Who sums up. Default: the moderator.", "", metavar="NAME")] = None,
    moderator: Moderator = None,
    untrusted_input: UntrustedInput = False,
    inject_session_memory: InjectMemory = False,
    **options: Unpack[WorkerArgs],
) -> Coordination:
    """Have one model propose, others criticise, and one sum up."""
    shown = await briefing(run, topic, context, untrusted=untrusted_input, memory=inject_session_memory)
    workers = Workers(run, options)
    held = await proceed(run, workers, shown, Casting(proposer, critics or (), synthesizer or moderator))
    return Coordination(
        topic=topic,
        synthesis_structured=held.summary.structured if held.summary else None,
        synthesis_answer=held.summary.answer if held.summary else None,
        roles=_roles(held),
        proposal_answer=held.proposal.answer,
        proposal_structured=held.proposal.said,
        critique_answers=[each.answer for each in held.critiques],
        critique_structured=[each.said for each in held.critiques],
        synthesis_errors=held.errors,
        worker_tools=workers.report(),
    )


@operation("reads")
async def triangulate(
    run: Run,
    question: Annotated[Text, Arg("The question, complete in itself.", "", positional=True, stdin=True)],
    *,
    context: Context = None,
    untrusted_input: UntrustedInput = False,
    **_: Unpack[PanelArgs],
) -> Triangulation:
    """Get one answer from a panel, with who dissents and why."""
    shown = await briefing(run, question, context, untrusted=untrusted_input)
    held = await proceed(run, Workers(run, {}), shown, Casting())
    synthesis = held.summary.structured if held.summary else None
    if synthesis is None:
        answers = [each.answer for each in (held.proposal, *held.critiques, held.summary) if each]
        raise all_failed(answers, "The panel's views could not be weighed.", synthesis_errors=held.errors)
    return Triangulation(
        question=question,
        consensus=synthesis.consensus,
        weighted_confidence=synthesis.weighted_confidence,
        key_claims=synthesis.key_claims,
        dissent=synthesis.dissent,
        minority_report="\n".join(map(_minority_line, synthesis.dissent)),
        open_questions=synthesis.open_questions,
        panel=[Weighted(*each) for each in held.weights.items()],
        providers_used=list(dict.fromkeys([*held.weights, held.synthesizer.name])),
        roles=_roles(held),
        synthesis_errors=held.errors,
    )


def _roles(held: Proceedings) -> Roles:
    return Roles(held.proposal.panelist.name, [each.panelist.name for each in held.critiques], held.synthesizer.name)


def _minority_line(dissent: Dissent) -> str:
    return " ".join(f"{names(dissent.providers or ['unattributed'])}: {dissent.claim} {dissent.rationale}".split())
