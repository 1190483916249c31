"""One reviewer in a review, and what it has said so far."""

from fnmatch import fnmatchcase
from functools import cached_property

from msgspec.structs import replace

from crosscheck.backends.backend import Prompt, Request
from crosscheck.backends.panelist import Panelist
from crosscheck.backends.reply import FailureKind, Reply, Usage
from crosscheck.engine.fan_out import together
from crosscheck.engine.run import Run
from crosscheck.reviews.asking.assignment import Assigner, Task, prompt_budget
from crosscheck.reviews.asking.opinion import Fate, Opinion, opinion_reader
from crosscheck.reviews.asking.parts import Part
from crosscheck.reviews.asking.requirements import Plan, assess
from crosscheck.reviews.finding import Report
from crosscheck.reviews.history.memo import Memo
from crosscheck.reviews.result import Assessment, Seat
from crosscheck.reviews.seats import seat_of

_SUMMARIES_KEPT = 3


class Reviewer:
    def __init__(self, run: Run, panelist: Panelist, assigner: Assigner, memo: Memo) -> None:
        self._run = run
        self._asked = panelist
        self._splitter = splitter = assigner.splitter
        self._grounder = assigner.grounder
        self._memo = memo
        self._takes_prompt = panelist.backend.traits.takes_prompt
        before = memo.covered.get(panelist.name, {})
        self.carried = {path for path, digest in before.items() if splitter.digest(path) == digest}
        """The files that it has already reviewed, as they are now."""
        self._own_reports = memo.open_reports(panelist.name)
        if memo.files_gone(splitter.paths):  # that is an edit too, and it may have fixed what was found elsewhere
            self.carried -= {report.claim.file for report in self._own_reports.values()}
        to_send = [path for path in splitter.paths if path not in self.carried]
        self._assignment = assigner.assign(prompt_budget(run, panelist), to_send, self._own_reports)
        self._replies: dict[int, Reply[Opinion]] = {}

    @property
    def panelist(self) -> Panelist:
        """With the model that answered, once that is known."""
        earlier = self._memo.seats.get(self._asked.name)
        served = (reply.model for reply in self.replies if reply.model)
        return replace(
            self._run.standing_in_for(self._asked), served_model=next(served, earlier.model if earlier else None)
        )

    @cached_property
    def tasks(self) -> list[Task]:
        if self._takes_prompt:
            return self._assignment.tasks
        # It reads the whole change by itself, as far as that is in the snapshot and is its kind of file.
        from crosscheck.engine.snapshot.exclusions import allowed_paths

        patterns = self._asked.backend.traits.reviews
        paths = [
            path for path in allowed_paths(self._splitter.paths) if any(fnmatchcase(path, each) for each in patterns)
        ]
        is_current = self.carried and self.carried.issuperset(paths)
        return [] if is_current else [Task(Part(paths, ""), Prompt("", ""), opinion_reader(), [])]

    @cached_property
    def requests(self) -> list[Request]:
        return [self._run.request(self._asked, task.prompt, task.reader) for task in self.tasks]

    @property
    def too_large(self) -> list[str]:
        return self._assignment.split.too_large if self._takes_prompt else []

    @property
    def replies(self) -> list[Reply[Opinion]]:
        return [reply for _, reply in sorted(self._replies.items())]

    @property
    def has_answered(self) -> bool:
        return self.seat(None).status == "success"

    async def review(self) -> bool:
        """Whether every part was reviewed. Replies are kept as they come, so an interruption loses none."""

        async def review_part(index: int, task: Task) -> None:
            name = f"review {index + 1}/{len(self.tasks)}" if len(self.tasks) > 1 else "review"
            reply = await self._run.ask(self._asked, task.prompt, task.reader, purpose="review", task=name)
            self._replies[index] = reply
            if opinion := reply.value:
                cited = [*(each.file for each in opinion.findings), *(each.file for each in opinion.requirements)]
                await self._grounder.subject.load(cited)

        await together(review_part(index, task) for index, task in enumerate(self.tasks))
        return self.has_answered

    def reports(self) -> list[Report]:
        claims = [finding.as_claim() for opinion in self._opinions() for finding in opinion.findings]
        who = self.panelist
        return [
            Report(
                claim=claim,
                reviewer=who.name,
                index=index,
                voice=who.voice,
                vendor=who.vendor,
                checked=self._takes_prompt or bool(claim.quote),  # a tool that takes no prompt was not asked to quote
            )
            for index, claim in enumerate(claims)
        ]

    def assessments(self, plan: Plan) -> dict[str, Assessment]:
        """Only from a reviewer that has seen the whole change: to any other, things would seem to be missing."""
        name = self._asked.name
        if not self.has_answered or self.too_large:
            return {}
        if not self.tasks:
            return {r.id: each for r in self._memo.requirements for each in r.assessments if each.reviewer == name}
        return assess(
            plan, name, [each for opinion in self._opinions() for each in opinion.requirements], self._grounder
        )

    def rechecks(self) -> dict[str, bool | None]:
        """For each earlier finding that it was asked about: whether that is still there, if it said."""
        answers: dict[str, bool | None] = {}
        for index, reply in self._replies.items():
            if reply.value and reply.failure is None:
                said = {each.id.strip().lower(): each.state is not Fate.FIXED for each in reply.value.rechecked}
                answers |= {id_: said.get(id_) for id_ in self.tasks[index].recheck_ids}
                if not self._takes_prompt:  # it has reported everything that it still finds
                    answers |= dict.fromkeys(self._own_reports, False)
        return answers

    def covered(self) -> set[str]:
        """The files of which this reviewer has reviewed every stretch, now or before."""
        sent: set[str] = set()
        unreviewed: set[str] = set()
        for index, task in enumerate(self.tasks):
            sent.update(task.part.paths)
            if index not in self._replies or self._replies[index].failure:
                unreviewed.update(task.part.paths)
        return self.carried | (sent - unreviewed)

    def covered_digests(self) -> dict[str, str]:
        return {path: self._splitter.digest(path) for path in self.covered()}

    def seat(self, why_unfinished: str | None) -> Seat:
        seat, opinions = seat_of(self._run.standing_in_for(self._asked), self.replies), self._opinions()
        if not self.tasks and not self.carried:
            return replace(seat, status="skipped", error=self._assignment.too_small, failure=FailureKind.TOO_LARGE)
        if not self.tasks and (earlier := self._memo.seats.get(self._asked.name)):
            return replace(earlier, attempts=0, elapsed_ms=0, usage=Usage())
        able = [opinion for opinion in opinions if opinion.able_to_review]
        seat = replace(
            seat,
            summary=" ".join(opinion.summary.strip() for opinion in able[:_SUMMARIES_KEPT]),
            findings=sum(len(opinion.findings) for opinion in opinions),
            strengths=list(dict.fromkeys(text for opinion in able for text in opinion.strengths if text.strip())),
            suggestions=list(dict.fromkeys(text for opinion in able for text in opinion.suggestions if text.strip())),
            risk=min((opinion.risk for opinion in able if opinion.risk), key=lambda risk: risk.rank, default=None),
            trimmed=self._assignment.trimmed if self._takes_prompt else None,
        )
        unfinished = len(self._replies) < len(self.tasks) and not seat.failed
        return replace(seat, status="skipped", error=why_unfinished) if unfinished else seat

    def _opinions(self) -> list[Opinion]:
        return [reply.value for reply in self.replies if reply.value]
