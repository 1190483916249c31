"""Cross-examination: each finding that could change the verdict is put to a model that did not raise it."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from crosscheck.backends.backend import Prompt, estimate_tokens
from crosscheck.backends.panelist import Panelist
from crosscheck.backends.reply import Reply
from crosscheck.engine.fan_out import together
from crosscheck.engine.panel import second_seat
from crosscheck.engine.prompting import fence, read_prompt
from crosscheck.engine.run import Run
from crosscheck.engine.structured import json_reader
from crosscheck.reviews import dossier
from crosscheck.reviews.finding import Group, Severity, Stance, Vote
from crosscheck.reviews.ground import Grounder
from crosscheck.reviews.result import Seat
from crosscheck.reviews.seats import seat_of
from crosscheck.reviews.standing import is_open
from crosscheck.reviews.subject import Subject

_BATCH_SIZE = 8
_CODE_REACH = 40


class Testimony(Struct, frozen=True, kw_only=True):
    id: str
    quote: str | None = None
    reason: str = ""
    answer: Stance


class Examination(Struct, frozen=True):
    answers: list[Testimony]


EXAMINATION = json_reader(Examination)


class CrossExaminer:
    def __init__(self, run: Run, subject: Subject, grounder: Grounder, panel: Sequence[Panelist]) -> None:
        """`panel` holds those who can examine, strongest first."""
        self._run = run
        self._subject = subject
        self._grounder = grounder
        self._panel = panel
        self._system = f"{read_prompt(__file__, 'examine')}\n\n{read_prompt(__file__, 'material')}"
        self._votes: dict[tuple[str, int], Vote] = {}

    async def examine(self, groups: list[Group]) -> tuple[list[Group], list[Seat]]:
        examiners: dict[str, Panelist] = {}
        caseloads: dict[str, list[Group]] = {}
        for group in dossier.shuffled(filter(_could_change_verdict, groups)):
            if examiner := self._examiner(group, Counter({name: len(cases) for name, cases in caseloads.items()})):
                examiners[examiner.name] = examiner
                caseloads.setdefault(examiner.name, []).append(group)
        seats = await together(self._hear(examiners[name], cases) for name, cases in sorted(caseloads.items()))
        voted = [
            replace(group, votes=(self._votes[group.lead.key],)) if group.lead.key in self._votes else group
            for group in groups
        ]
        return voted, seats

    def _examiner(self, group: Group, load: Counter[str]) -> Panelist | None:
        outsiders = [panelist for panelist in self._panel if panelist.voice not in group.voices]
        if outsiders:
            return min(outsiders, key=lambda panelist: (not self._is_independent(panelist, group), load[panelist.name]))
        # When a whole panel agrees there is nobody left to ask; a lone reviewer's word still needs testing.
        return second_seat(self._panel[0]) if len(group.voices) == 1 else None

    def _is_independent(self, examiner: Panelist, group: Group) -> bool:
        vendors = {report.reviewer.partition(":")[0] for report in group.reports}
        return examiner.voice not in group.voices and examiner.backend.name not in vendors

    async def _hear(self, examiner: Panelist, cases: list[Group]) -> Seat:
        batches = list(self._batches(examiner, cases))
        tasks = [
            f"cross-examine {n}/{len(batches)}" if len(batches) > 1 else "cross-examine"
            for n in range(1, len(batches) + 1)
        ]
        seat = seat_of(examiner, await together(map(self._ask, [examiner] * len(batches), batches, tasks)))
        if seat.failed:
            self._run.warn(
                f"Cross-examination by {examiner.name} failed, so some findings went unchallenged: {seat.error}"
            )
        return seat

    def _batches(self, examiner: Panelist, cases: list[Group]) -> Iterator[dict[str, tuple[Group, str]]]:
        room = self._run.prompt_room(examiner) - EXAMINATION.instruct(Prompt(self._system, "")).tokens
        batch: dict[str, tuple[Group, str]] = {}
        used = 0
        for number, group in enumerate(cases, 1):
            code = dossier.code_for(group.lead, self._subject, self._grounder, _CODE_REACH)
            text = (
                f"{fence(f'FINDING F{number}', dossier.describe(group.lead.claim))}\n{fence(f'CODE F{number}', code)}"
            )
            if batch and (len(batch) == _BATCH_SIZE or used + estimate_tokens(text) > room):
                yield batch
                batch, used = {}, 0
            batch[f"F{number}"] = group, text
            used += estimate_tokens(text) + 10
        yield batch

    async def _ask(self, examiner: Panelist, batch: dict[str, tuple[Group, str]], task: str) -> Reply[Examination]:
        user = "\n\n".join([*(text for _, text in batch.values()), f"Answer for {', '.join(batch)}."])
        reply = await self._run.ask(examiner, Prompt(self._system, user), EXAMINATION, purpose="examine", task=task)
        for testimony in reply.value.answers if reply.value and not reply.failure else ():
            if case := batch.get(testimony.id.strip().upper()):
                self._votes.setdefault(case[0].lead.key, self._vote(examiner, case[0], testimony))
        return reply

    def _vote(self, examiner: Panelist, group: Group, testimony: Testimony) -> Vote:
        stance, reason, quote = testimony.answer, testimony.reason.strip(), testimony.quote or ""
        if stance is Stance.REFUTED and not self._is_in_code(quote, group):
            stance, reason = Stance.UNSURE, f"Disagreed, but quoted nothing that is in the code. {reason}"
        independent = self._is_independent(examiner, group)
        if not independent:
            self._run.warn(
                "Some findings were cross-examined by the vendor that raised them, which is not independent."
            )
        return Vote(
            reviewer=examiner.name,
            voice=examiner.voice,
            vote=stance,
            reason=reason,
            quote=quote,
            independent=independent,
        )

    def _is_in_code(self, quote: str, group: Group) -> bool:
        """In the code as it now stands: a check that the change removed refutes nothing."""
        own = self._subject.file(group.lead.claim.file)
        files = [*([own] if own else []), *self._subject.files.values()]
        return any(self._grounder.locate(file, quote, None, removed=False) for file in files)


def _could_change_verdict(group: Group) -> bool:
    return not group.established and group.severity.reaches(Severity.MEDIUM) and is_open(group, "unconfirmed")
