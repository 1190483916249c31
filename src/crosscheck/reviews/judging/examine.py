"""Cross-examination: each finding that could change the verdict is put to a model that did not raise it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from crosscheck.backends.backend import Prompt, estimate_tokens
from crosscheck.backends.panelist import Panelist
from crosscheck.backends.reply import Reply
from crosscheck.engine.fan_out import together
from crosscheck.engine.lookups import Found, ask_with_lookups
from crosscheck.engine.panel import second_seat
from crosscheck.engine.prompting import fence
from crosscheck.engine.run import Run
from crosscheck.engine.structured import Reader, json_reader
from crosscheck.engine.wording import paragraphs
from crosscheck.reviews.finding import Group, Severity, Stance, Vote
from crosscheck.reviews.instructions import instructions
from crosscheck.reviews.judging import dossier
from crosscheck.reviews.judging.lookup import MAX_TOKENS, Lookup, look_up
from crosscheck.reviews.judging.standing import is_open
from crosscheck.reviews.result import Seat
from crosscheck.reviews.seats import seat_of
from crosscheck.reviews.subjects.ground import Grounder

MAX_CASES = 128

_MIN_BATCH_SIZE = 8
_CODE_REACH = 40
_FRAMING_TOKENS = 300


class Testimony(Struct, frozen=True, kw_only=True):
    id: str
    file: str | None = None
    quote: str | None = None
    reason: str = ""
    answer: Stance


class Examination(Struct, frozen=True):
    answers: list[Testimony]


class OpenExamination(Examination, frozen=True):
    lookups: list[Lookup] = []


E = TypeVar("E", bound=Examination)

_FINAL = json_reader(Examination)
_WITH_LOOKUPS = json_reader(OpenExamination)

_Cases = dict[str, tuple[Group, str]]
"""By the id that the examiner knows it by: a group, and how it is shown."""


class CrossExaminer:
    def __init__(self, run: Run, grounder: Grounder, panel: Sequence[Panelist]) -> None:
        """`panel` holds those who can examine, strongest first."""
        self._run = run
        self._grounder = grounder
        self._panel = panel
        self._system = instructions("examine", "material")
        self._inviting_lookups = f"{self._system}\n\n{instructions('lookups')}"
        self._votes: dict[tuple[str, int], Vote] = {}

    async def examine(self, groups: list[Group]) -> tuple[list[Group], list[Seat]]:
        """`groups` come best first, since only so many are examined."""
        cases = list(filter(self._is_worth_examining, groups))
        if len(cases) > MAX_CASES:
            self._run.warn(f"Only the first {MAX_CASES} of {len(cases):,} findings were cross-examined.")
        examiners: dict[str, Panelist] = {}
        caseloads: dict[str, list[Group]] = {}
        for group in dossier.shuffled(cases[:MAX_CASES]):
            if examiner := self._examiner(group, Counter({name: len(held) for name, held in caseloads.items()})):
                examiners[examiner.name] = examiner
                caseloads.setdefault(examiner.name, []).append(group)
        seats = await together(self._hear(examiners[name], held) for name, held in sorted(caseloads.items()))
        voted = [
            replace(group, votes=(self._votes[group.lead.key],)) if group.lead.key in self._votes else group
            for group in groups
        ]
        return voted, seats

    def _is_worth_examining(self, group: Group) -> bool:
        """It could change the verdict, nobody has settled it, and there is code to test it against."""
        unsettled = not (group.established or group.decision or group.votes)
        matters = group.severity.reaches(Severity.MEDIUM) and is_open(group, "unconfirmed")
        return unsettled and matters and self._grounder.subject.file(group.lead.claim.file) is not None

    def _examiner(self, group: Group, load: Counter[str]) -> Panelist | None:
        raisers = {report.reviewer for report in group.reports}
        outsiders = [each for each in self._panel if each.voice not in group.voices and each.name not in raisers]
        if outsiders:
            return min(outsiders, key=lambda panelist: (not _is_independent(panelist, group), load[panelist.name]))
        # When a whole panel agrees there is nobody left to ask; a lone reviewer's word still needs testing.
        return second_seat(self._panel[0]) if len(group.voices) == 1 else None

    async def _hear(self, examiner: Panelist, cases: list[Group]) -> Seat:
        batches = list(self._batches(examiner, cases))
        replies = await together(
            self._ask(examiner, batch, f"cross-examine {n}/{len(batches)}" if len(batches) > 1 else "cross-examine")
            for n, batch in enumerate(batches, 1)
        )
        seat = seat_of(examiner, replies)
        if seat.failed:
            self._run.warn(
                f"Cross-examination by {examiner.name} failed, so some findings went unchallenged: {seat.error}"
            )
        return seat

    def _room(self, examiner: Panelist) -> int:
        around = _WITH_LOOKUPS.instruct(Prompt(self._inviting_lookups, "")).tokens + _FRAMING_TOKENS
        return self._run.prompt_room(examiner) - around

    def _batches(self, examiner: Panelist, cases: list[Group]) -> Iterator[_Cases]:
        """No more of them than can be in flight together, so that they take one round trip."""
        size = max(_MIN_BATCH_SIZE, -(-len(cases) // self._run.concurrency(examiner)))
        room = self._room(examiner)
        batch: _Cases = {}
        used = 0
        for number, group in enumerate(cases, 1):
            code = dossier.code_for(group.lead, self._grounder, _CODE_REACH)
            text = (
                f"{fence(f'FINDING F{number}', dossier.describe(group.lead.claim))}\n{fence(f'CODE F{number}', code)}"
            )
            if batch and (len(batch) == size or used + estimate_tokens(text) > room):
                yield batch
                batch, used = {}, 0
            batch[f"F{number}"] = group, text
            used += estimate_tokens(text) + 10
        yield batch

    async def _ask(self, examiner: Panelist, batch: _Cases, task: str) -> Reply[Any]:
        cases, closing = "\n\n".join(text for _, text in batch.values()), f"Answer for {', '.join(batch)}."
        has_own_tools = examiner.backend.traits.evidence_class == "source-grounded"

        async def ask(found: str, number: int) -> Reply[Any]:
            user = paragraphs(cases, found, closing)
            if number or has_own_tools:
                named = f"{task}, reading on" if number else task
                return await self._testify(examiner, batch, Prompt(self._system, user), _FINAL, named)
            return await self._testify(examiner, batch, Prompt(self._inviting_lookups, user), _WITH_LOOKUPS, task)

        async def serve(reply: Reply[Any]) -> list[Found]:
            return await look_up(self._grounder.subject, reply.value.lookups) if reply.value else []

        room = min(self._room(examiner) - estimate_tokens(cases), MAX_TOKENS)
        return await ask_with_lookups(ask, serve, rounds=0 if has_own_tools else 1, room=room)

    async def _testify(
        self, examiner: Panelist, batch: _Cases, prompt: Prompt, reader: Reader[E], task: str
    ) -> Reply[E]:
        reply = await self._run.ask(examiner, prompt, reader, purpose="examine", task=task)
        answers = reply.value.answers if reply.value and not reply.failure else []
        answers = [each for each in answers if each.id.strip().upper() in batch]
        await self._grounder.subject.load(each.file for each in answers if each.answer is Stance.REFUTED)
        examiner = replace(examiner, served_model=reply.model)
        for testimony in answers:
            group, _ = batch[testimony.id.strip().upper()]
            self._votes[group.lead.key] = self._vote(examiner, group, testimony)
        return reply

    def _vote(self, examiner: Panelist, group: Group, testimony: Testimony) -> Vote:
        stance, reason, quote = testimony.answer, testimony.reason.strip(), testimony.quote or ""
        file = self._grounder.file_quoted(quote, testimony.file, group.lead.claim.file) if quote else None
        if stance is Stance.REFUTED and file is None:
            stance, reason = Stance.UNSURE, f"Disagreed, but quoted nothing that is in the code. {reason}"
        independent = _is_independent(examiner, group)
        if not independent:
            self._run.warn(
                "Some findings were cross-examined by the vendor that raised them, which is not independent."
            )
        return Vote(
            reviewer=examiner.name,
            voice=examiner.voice,
            vote=stance,
            reason=reason,
            file=file,
            quote=quote,
            independent=independent,
        )


def _is_independent(examiner: Panelist, group: Group) -> bool:
    return examiner.voice not in group.voices and all(report.vendor != examiner.vendor for report in group.reports)
