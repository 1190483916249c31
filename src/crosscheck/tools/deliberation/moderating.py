"""Has the moderator sum up, and leaves the outcome for the rest of the session."""

from collections.abc import Sequence

from msgspec import Struct

from crosscheck.backends.backend import Prompt
from crosscheck.backends.panelist import Panelist
from crosscheck.engine import session
from crosscheck.engine.answer import Answer, as_answer, failures_of
from crosscheck.engine.run import Run
from crosscheck.engine.structured import TEXT, json_reader
from crosscheck.tools.deliberation.speakers import Speakers
from crosscheck.tools.deliberation.synthesis import Synthesis


class SummingUp(Struct, frozen=True):
    answer: Answer
    structured: Synthesis | None = None

    @property
    def errors(self) -> list[str]:
        cut_off = [f"{self.answer.provider}: cut off at the output limit."] if self.answer.truncated else []
        return failures_of([self.answer]) or cut_off


async def sum_up(
    run: Run, moderator: Panelist, prompt: Prompt, speakers: Speakers, spoke: Sequence[Panelist], *, structured: bool
) -> SummingUp:
    if structured:
        reply = await run.ask(moderator, prompt, json_reader(Synthesis), purpose="synth")
        value = None if reply.failure else reply.value
        named = value and value.with_names(speakers, [each.name for each in spoke])
        result = SummingUp(as_answer(moderator, reply, lambda value: value.consensus), named)
    else:
        result = SummingUp(as_answer(moderator, await run.ask(moderator, prompt, TEXT, purpose="synth")))
    if result.answer.response:
        await session.deliver(run, result.answer.response, [*spoke, moderator])
    return result
