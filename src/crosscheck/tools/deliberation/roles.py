"""A proposer, then critics at once, then a synthesizer. Every turn is checked against a schema."""

from collections.abc import Sequence
from enum import auto

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from crosscheck.backends.backend import Prompt
from crosscheck.backends.panelist import Panelist
from crosscheck.backends.reply import Failure, FailureKind
from crosscheck.engine import session
from crosscheck.engine.answer import Answer, all_failed, failures_of
from crosscheck.engine.arguments import Text
from crosscheck.engine.estimate import announce
from crosscheck.engine.fan_out import together
from crosscheck.engine.router import weights
from crosscheck.engine.run import Run
from crosscheck.engine.seating import seat_moderator, seat_named, seat_panel
from crosscheck.engine.structured import Reader, Word, json_reader
from crosscheck.errors import invalid_argument
from crosscheck.tools.deliberation.comparing import Confidence
from crosscheck.tools.deliberation.material import instructions
from crosscheck.tools.deliberation.moderating import SummingUp, sum_up
from crosscheck.tools.deliberation.speakers import Speakers
from crosscheck.tools.deliberation.synthesis import Dissent, Synthesis
from crosscheck.tools.worker_tools.workers import Workers


class Ballot(Word):
    AGREE = auto()
    DISAGREE = auto()
    ABSTAIN = auto()


class RoleClaim(Struct, frozen=True):
    claim: str
    confidence: Confidence


class RoleTurn(Struct, frozen=True):
    summary: Text
    confidence: Confidence
    claims: list[RoleClaim] = []
    citations: list[str] = []
    ballot: Ballot | None = None
    role: str = ""


class Contribution(Struct, frozen=True):
    panelist: Panelist
    answer: Answer
    said: RoleTurn | None


class Casting(Struct, frozen=True):
    """Whom the caller named."""

    proposer: str | None = None
    critics: Sequence[str] = ()
    synthesizer: str | None = None


class Proceedings(Struct, frozen=True):
    proposal: Contribution
    critiques: list[Contribution]
    synthesizer: Panelist
    summary: SummingUp | None
    """None when no critic answered: summing up a proposal that nobody examined would pass for agreement."""
    weights: dict[str, float]

    @property
    def errors(self) -> list[str]:
        if self.summary:
            return self.summary.errors
        return ["No critic answered.", *failures_of([each.answer for each in self.critiques])]


async def proceed(run: Run, workers: Workers, shown: str, casting: Casting) -> Proceedings:
    panel = await seat_panel(run, two=not (casting.proposer or casting.critics))
    named_critics = {each.name: each for each in await together(seat_named(run, n, panel) for n in casting.critics)}
    proposers = [each for each in panel if each.name not in named_critics] or panel
    if casting.proposer:
        proposers = [await seat_named(run, casting.proposer, panel)]
    synthesizer = await seat_moderator(run, panel, casting.synthesizer)

    def critics_of(proposer: Panelist, failed: Sequence[str]) -> list[Panelist]:
        others = [each for each in named_critics.values() or panel if each.name not in (proposer.name, *failed)]
        return others if named_critics else [each for each in others if each.name != synthesizer.name] or others

    if not critics_of(proposers[0], []):
        raise invalid_argument(f"{proposers[0].name} would be its own only critic.", "Name another critic or provider.")
    everyone = list({each.name: each for each in (*proposers, *critics_of(proposers[0], []), synthesizer)}.values())
    await announce(run, everyone, Prompt(instructions("proposer"), shown), _reader("proposer"))
    speakers = Speakers([*proposers, *panel, *named_critics.values()])

    failed: list[Answer] = []
    for proposer in proposers:
        if not (critics := critics_of(proposer, [each.provider for each in failed])):
            break
        proposal = await _turn(workers, proposer, "proposer", shown)
        if proposal.said:
            for failure in failures_of(failed):
                run.warn(f"{proposer.name} proposed in the place of {failure}")
            record = f"{shown}\n\n{_quote(speakers, proposal)}"
            critiques = await together(_turn(workers, critic, "critic", record) for critic in critics)
            return await _conclude(run, shown, speakers, proposal, critiques, synthesizer, casting, failed)
        failed.append(proposal.answer)
    raise all_failed(failed, "There is no proposal to examine.")


async def _conclude(
    run: Run,
    shown: str,
    speakers: Speakers,
    proposal: Contribution,
    critiques: list[Contribution],
    synthesizer: Panelist,
    casting: Casting,
    failed: Sequence[Answer],
) -> Proceedings:
    heard = [each for each in (proposal, *critiques) if each.said]
    spoke, failed = [each.panelist for each in heard], [*failed, *(each.answer for each in critiques if not each.said)]
    weight = await weights(run, spoke)
    if len(heard) < 2:
        return Proceedings(proposal, critiques, synthesizer, None, weight)
    for failure in failures_of([each.answer for each in critiques]):
        run.warn(f"The synthesis lacks the view of {failure}")
    if any(each.provider == synthesizer.name for each in failed):
        synthesizer = await seat_moderator(run, spoke, casting.synthesizer)
    listed = ", ".join(f"{speakers.letter(name)} {value:.2f}" for name, value in weight.items())
    record = "\n\n".join([shown, *(_quote(speakers, each) for each in heard), f"Weights: {listed}."])
    prompt = Prompt(instructions("synthesizer", "structured_synthesis"), record)
    summary = await sum_up(run, synthesizer, prompt, speakers, spoke, structured=True)
    if summary.structured:
        whole = _with_every_objection(summary.structured, critiques)
        await session.record_claims(run, whole.as_claims())
        await session.remember(run, whole.as_claims())
        summary = replace(summary, structured=whole)
    return Proceedings(proposal, critiques, synthesizer, summary, weight)


def _with_every_objection(synthesis: Synthesis, critiques: Sequence[Contribution]) -> Synthesis:
    """The synthesizer is often the proposer, and cannot make a vote against it disappear."""
    reported = {name for each in synthesis.dissent for name in each.providers}
    dropped = [
        Dissent(each.said.summary, [each.panelist.name], "Voted against the proposal.")
        for each in critiques
        if each.said and each.said.ballot is Ballot.DISAGREE and each.panelist.name not in reported
    ]
    return replace(synthesis, dissent=[*synthesis.dissent, *dropped])


def _reader(role: str) -> Reader[RoleTurn]:
    def has_voted(turn: RoleTurn) -> Failure | None:
        return None if turn.ballot else Failure(FailureKind.INVALID_OUTPUT, "the reply has no `ballot`")

    if role == "critic":
        return json_reader(RoleTurn, has_voted, without={"role"})
    return json_reader(RoleTurn, without={"role", "ballot"})


async def _turn(workers: Workers, panelist: Panelist, role: str, shown: str) -> Contribution:
    prompt = Prompt(instructions(role), shown)
    answer, said = await workers.ask(
        panelist, prompt, _reader(role), purpose="coordinate", task=role, text_of=lambda turn: turn.summary
    )
    return Contribution(panelist, answer, replace(said, role=role) if said and answer.response else None)


def _quote(speakers: Speakers, turn: Contribution) -> str:
    assert turn.said
    return speakers.quote(turn.panelist.name, msgspec.json.encode(turn.said).decode(), f" {turn.said.role.upper()}")
