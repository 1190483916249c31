"""Has a cheap model compare a panel's answers: whether they agree, and who claims what."""

from collections.abc import Sequence
from typing import Annotated, TypeVar

from msgspec import Meta, Struct

from crosscheck.backends.backend import Prompt
from crosscheck.backends.panelist import Panelist
from crosscheck.engine.answer import Answer
from crosscheck.engine.prompting import fence
from crosscheck.engine.run import Run
from crosscheck.engine.structured import json_reader
from crosscheck.engine.tiers import cheapest
from crosscheck.tools.deliberation.material import instructions
from crosscheck.tools.deliberation.speakers import Speakers

T = TypeVar("T")

Confidence = Annotated[float, Meta(ge=0, le=1, description="From 0 to 1.")]

_MAX_CLAIMS = 10


class Agreement(Struct, frozen=True):
    agreed: bool
    confidence: Confidence
    summary: str

    def settles(self, threshold: float) -> bool:
        return self.agreed and self.confidence >= threshold


class _RawClaim(Struct, frozen=True):
    text: str
    supporters: list[str]
    confidence: Confidence
    dissenters: list[str] = []


class _RawClaims(Struct, frozen=True):
    claims: list[_RawClaim]


class Claim(Struct, frozen=True):
    id: str
    text: str
    supporters: list[str]
    dissenters: list[str]
    confidence: float


async def check_agreement(
    run: Run, panel: Sequence[Panelist], question: str, answers: Sequence[Answer]
) -> Agreement | None:
    """None unless every answer is whole and the comparison worked: a failure is never agreement."""
    if any(each.error or each.truncated for each in answers):
        return None
    return await _compare(run, panel, question, answers, "agreement", Agreement)


async def claims_in(run: Run, panel: Sequence[Panelist], question: str, answers: Sequence[Answer]) -> list[Claim]:
    spoke = [each.provider for each in answers if each.response]
    if len(spoke) < 2:
        run.warn("Claims were not extracted, since that needs two answers.")
        return []
    found, speakers, claims = await _compare(run, panel, question, answers, "claims", _RawClaims), Speakers(panel), []
    for raw in found.claims if found else []:
        supporters = speakers.names(raw.supporters, spoke)
        dissenters = [name for name in speakers.names(raw.dissenters, spoke) if name not in supporters]
        if raw.text.strip() and (supporters or dissenters):  # one that nobody made is the extractor's own
            claims.append((raw.text.strip(), supporters, dissenters, raw.confidence))
    if found and found.claims and not claims:
        run.warn("Claims were not extracted, since none was tied to a speaker.")
    return [Claim(f"c{number}", *claim) for number, claim in enumerate(claims[:_MAX_CLAIMS], 1)]


async def _compare(
    run: Run, panel: Sequence[Panelist], question: str, answers: Sequence[Answer], purpose: str, reply_type: type[T]
) -> T | None:
    working = {each.provider for each in answers if each.response}
    judge = await cheapest(run, "low", [each for each in panel if each.name in working])
    prompt = Prompt(instructions(purpose), f"{fence('QUESTION', question)}\n\n{Speakers(panel).quote_all(answers)}")
    task = f"{purpose} {answers[0].round or ''}".strip()
    reply = await run.ask(judge, prompt, json_reader(reply_type), purpose=purpose, task=task)
    if reply.failure:
        run.warn(f"{judge.name} could not compare the answers for {purpose}: {reply.failure.message.rstrip('.')}.")
        return None
    return reply.value
