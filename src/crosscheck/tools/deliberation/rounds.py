"""The rounds of a debate. The turns of a round run at once, and each sees all the rounds before."""

import time
from collections.abc import Sequence

from msgspec.structs import replace

from crosscheck.backends.backend import Prompt
from crosscheck.backends.panelist import Panelist
from crosscheck.engine.answer import Answer, require_an_answer
from crosscheck.engine.estimate import announce
from crosscheck.engine.fan_out import together
from crosscheck.engine.run import Run
from crosscheck.engine.structured import TEXT
from crosscheck.engine.wording import paragraphs
from crosscheck.tools.deliberation.comparing import Agreement, check_agreement
from crosscheck.tools.deliberation.material import instructions
from crosscheck.tools.deliberation.speakers import Speakers
from crosscheck.tools.worker_tools.workers import Workers

_SHARE_OF_TIME = 0.75
"""Of the time limit. The rest is held back for the synthesis."""


class Rounds:
    def __init__(
        self, run: Run, workers: Workers, panel: Sequence[Panelist], prompt_name: str, topic: str, shown: str
    ) -> None:
        self.speakers = Speakers(panel)
        self.transcript: list[Answer] = []
        self.last: list[Answer] = []
        """The last round that anyone answered."""
        self.completed = 0
        self.agreement: Agreement | None = None
        self.early_stopped = False
        self._run = run
        self._workers = workers
        self._panel = panel
        self._system = instructions(prompt_name, "rounds")
        self._topic = topic
        self._shown = shown

    @property
    def spoke(self) -> list[Panelist]:
        return self._who_answered(self.transcript)

    @property
    def still_there(self) -> list[Panelist]:
        return self._who_answered(self.last)

    @property
    def record(self) -> str:
        return paragraphs(self._shown, self.speakers.quote_all(self.transcript))

    async def hold(self, count: int, early_stop_at: float | None) -> None:
        run, seated = self._run, list(self._panel)
        await announce(run, seated, Prompt(self._system, self._shown), TEXT)
        deadline = time.monotonic() + _SHARE_OF_TIME * run.time_limit_s
        for number in range(1, count + 1):
            run.tell(f"Round {number} of {count}.")
            record = self.record
            turns = await together(self._turn(each, record, number, deadline - time.monotonic()) for each in seated)
            self.transcript += turns
            require_an_answer(self.transcript)
            if any(turn.response for turn in turns):
                self.last, self.completed = turns, number
            else:
                run.warn(f"Nobody answered in round {number}.")
            # One who has failed for good would only fail again.
            seated = [p for p, turn in zip(seated, turns, strict=True) if not turn.failure or turn.failure.transient]
            if number == count or run.tripped:
                return
            if time.monotonic() >= deadline:
                run.warn(f"Time ran out in round {number} of {count}; raise the timeout for more.")
                return
            if len(seated) < 2:
                run.warn(f"Stopped after round {number} of {count}, with fewer than two speakers left.")
                return
            if early_stop_at is not None:
                self.agreement = await check_agreement(run, self._panel, self._topic, turns)
                self.early_stopped = bool(self.agreement and self.agreement.settles(early_stop_at))
                if self.early_stopped:
                    return

    async def _turn(self, speaker: Panelist, record: str, number: int, seconds: float) -> Answer:
        prompt = Prompt(
            self._system, f"{record}\n\nYou are speaker {self.speakers.letter(speaker.name)}. This is round {number}."
        )
        task = f"round {number}"
        answer, _ = await self._workers.ask(speaker, prompt, TEXT, purpose="debate", task=task, within_s=seconds)
        return replace(answer, round=number)

    def _who_answered(self, turns: Sequence[Answer]) -> list[Panelist]:
        return [each for each in self._panel if any(turn.provider == each.name and turn.response for turn in turns)]
