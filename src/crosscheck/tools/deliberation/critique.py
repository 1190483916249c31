"""Each panelist's worst weaknesses in a proposal."""

from enum import auto
from typing import Annotated, Literal, Unpack

from msgspec import Meta, Struct

from crosscheck.backends.backend import Prompt
from crosscheck.backends.panelist import Panelist
from crosscheck.backends.reply import Reply
from crosscheck.engine import session
from crosscheck.engine.answer import as_answer, require_an_answer
from crosscheck.engine.arguments import Arg, PanelArgs, Text, UntrustedInput
from crosscheck.engine.estimate import announce
from crosscheck.engine.fan_out import together
from crosscheck.engine.operation import operation
from crosscheck.engine.prompting import fence
from crosscheck.engine.result import ModelResult, Outcome
from crosscheck.engine.run import Run
from crosscheck.engine.seating import seat_panel
from crosscheck.engine.structured import Word, json_reader
from crosscheck.tools.deliberation.material import instructions


class Gravity(Word):
    """Worst first."""

    HIGH = auto()
    MEDIUM = auto()
    LOW = auto()

    @property
    def rank(self) -> int:
        return list(Gravity).index(self)


class _RawWeakness(Struct, frozen=True):
    weakness: Text
    why_matters: str
    severity: Gravity


class _RawCritique(Struct, frozen=True):
    weaknesses: list[_RawWeakness]


class Weakness(Struct, frozen=True):
    id: str
    weakness: str
    why_matters: str
    severity: Gravity
    provider: str


class Critic(Struct, frozen=True):
    provider: str
    model: str | None
    status: Literal["ok", "parse_error", "error"]
    weaknesses: list[Weakness]
    error: str | None = None


class Critique(ModelResult, frozen=True):
    weaknesses: list[Weakness]
    """Worst first, then by provider."""
    high_severity_count: int
    providers: list[str]
    per_provider: list[Critic]
    question: str | None = None

    @property
    def outcome(self) -> Outcome:
        return "incomplete" if any(each.error for each in self.per_provider) else "ok"


@operation("reads")
async def critique(
    run: Run,
    proposal: Annotated[Text, Arg("The idea, design or answer to attack.", "", positional=True, stdin=True)],
    *,
    question: Annotated[
        str | None, Arg("What the proposal is meant to solve.", "What it should solve.", metavar="TEXT")
    ] = None,
    max_per_provider: Annotated[
        Annotated[int, Meta(ge=1, le=5)], Arg("Weaknesses from each, 1 to 5.", "1-5", metavar="N")
    ] = 3,
    untrusted_input: UntrustedInput = False,
    **_: Unpack[PanelArgs],
) -> Critique:
    """Get each model's worst weaknesses in a proposal."""
    if untrusted_input:
        run.canary.watch(f"{question or ''}\n{proposal}")
    purpose = f"It is meant to solve this: {question}\n\n" if question else ""
    shown = f"{fence('PROPOSAL', proposal)}\n\n{purpose}Give at most {max_per_provider}."
    prompt, reader = Prompt(instructions("critique"), shown), json_reader(_RawCritique)
    panel = await seat_panel(run)
    await announce(run, panel, prompt, reader)
    replies = await together(run.ask(each, prompt, reader, purpose="critique") for each in panel)
    require_an_answer([as_answer(*pair, lambda value: "") for pair in zip(panel, replies, strict=True)])

    critics = [_critic(each, reply, max_per_provider) for each, reply in zip(panel, replies, strict=True)]
    for each in critics:
        if each.error:
            run.warn(f"{each.provider} gave no critique: {each.error.rstrip('.')}.")
    merged = sorted((w for each in critics for w in each.weaknesses), key=lambda w: (w.severity.rank, w.provider))
    if merged:
        authors = (each for each, critic in zip(panel, critics, strict=True) if critic.weaknesses)
        await session.deliver(run, "\n".join(f"- {w.severity}: {w.weakness} {w.why_matters}" for w in merged), authors)
    return Critique(
        weaknesses=merged,
        high_severity_count=sum(each.severity is Gravity.HIGH for each in merged),
        providers=[each.name for each in panel],
        per_provider=critics,
        question=question,
    )


def _critic(panelist: Panelist, reply: Reply[_RawCritique], most: int) -> Critic:
    name = panelist.name
    if reply.failure:
        is_unreadable = reply.failure.error_kind == "parse"
        return Critic(name, reply.model, "parse_error" if is_unreadable else "error", [], reply.failure.message)
    assert reply.value
    worst = sorted(reply.value.weaknesses, key=lambda each: each.severity.rank)[:most]
    found = [Weakness(f"{name}.{n}", w.weakness, w.why_matters, w.severity, name) for n, w in enumerate(worst, 1)]
    return Critic(name, reply.model, "ok", found)
