"""The one review pipeline: parts, reviewers in parallel, ground, merge, cross-examine and judge, result."""

import asyncio

from msgspec import Struct
from msgspec.structs import astuple, replace

from crosscheck.engine.estimate import Estimate, estimate, refuse_if_too_costly
from crosscheck.engine.fan_out import until_quorum
from crosscheck.engine.panel import strongest_first
from crosscheck.engine.run import Run
from crosscheck.errors import CrosscheckError
from crosscheck.reviews.belief import Electorate
from crosscheck.reviews.brief import Brief
from crosscheck.reviews.examine import CrossExaminer
from crosscheck.reviews.finding import Group
from crosscheck.reviews.ground import Grounder
from crosscheck.reviews.judge import Judgement, judge
from crosscheck.reviews.lineup import Lineup
from crosscheck.reviews.merge import merge
from crosscheck.reviews.parts import Splitter
from crosscheck.reviews.result import Coverage, Review, Seat, Skipped
from crosscheck.reviews.reviewer import Reviewer
from crosscheck.reviews.run_folder import RunFolder
from crosscheck.reviews.standing import ranked
from crosscheck.reviews.subject import Subject
from crosscheck.reviews.verdict import count_of, plain_summary, verdict_of


class Order(Struct, frozen=True, kw_only=True):
    """What the caller asked for, beyond the subject and the panel."""

    kind: str
    target: str
    brief: Brief
    quorum: int | None
    judging: bool


class Pipeline:
    """Holds what has been learned so far, so that a result can be written at any moment."""

    def __init__(self, run: Run, order: Order, subject: Subject, lineup: Lineup, folder: RunFolder) -> None:
        self._run = run
        self._order = order
        self._subject = subject
        self._lineup = lineup
        self._folder = folder
        run.log_root = folder.path
        self._grounder = Grounder(subject)
        splitter = Splitter(subject.files.values())
        self._reviewers = [Reviewer(run, panelist, order.brief, splitter) for panelist in lineup.reviewers]
        self._why_unfinished = "the quorum had answered"
        self._examiners: list[Seat] = []
        self._judgement: Judgement | None = None

    async def review(self) -> Review:
        try:
            if self._reviewers:
                await self._hold_review()
        except (asyncio.CancelledError, CrosscheckError) as stop:
            self._why_unfinished = "the review was stopped"
            summary = stop.message if isinstance(stop, CrosscheckError) else "The review was interrupted."
            self._save(replace(self._result(), verdict="incomplete", summary=summary))
            raise
        return self._save(self._result())

    async def dry_run(self) -> Review:
        """Everything up to the first request. The verdict says `incomplete`, since nothing was reviewed."""
        estimates = await self._estimate()
        for reviewer in self._reviewers:
            self._folder.write_prompts(reviewer.panelist.name, reviewer.requests)
        try:
            await refuse_if_too_costly(self._run, estimates)
        except CrosscheckError as refusal:
            self._run.warn(f"A real run would be refused. {refusal}")
        self._why_unfinished = "this is a dry run"
        result = replace(self._result(), dry_run=True, estimates=estimates)
        if self._reviewers:
            result = replace(
                result, summary=f"Dry run of {count_of(len(self._subject.files), 'file')}: nothing was sent."
            )
        return self._save(result)

    async def _hold_review(self) -> None:
        estimates = await self._estimate()
        await refuse_if_too_costly(self._run, estimates)
        self._announce(estimates)
        jobs = (reviewer.review(self._subject) for reviewer in self._reviewers)
        await until_quorum(jobs, self._order.quorum, bool)
        self._judgement = Judgement(self._merged())
        if self._order.judging and not all(group.established for group in self._judgement.groups):
            await self._hold_hearing(self._judgement.groups)

    async def _hold_hearing(self, groups: list[Group]) -> None:
        named = self._lineup.judge
        answered = strongest_first(self._run, [each.panelist for each in self._reviewers if each.covered()])
        bench = answered + ([named] if named and named.name not in (each.name for each in answered) else [])
        if not bench:
            return
        groups, self._examiners = await CrossExaminer(self._run, self._subject, self._grounder, bench).examine(groups)
        self._judgement = Judgement(groups)
        # Whoever has just failed as a cross-examiner is the least likely to manage as judge.
        failed = {seat.reviewer for seat in self._examiners if seat.failed}
        candidates = [named] if named else sorted(answered, key=lambda panelist: panelist.name in failed)
        if len({panelist.backend.name for panelist in bench}) == 1:
            self._run.warn(f"Every seat was filled by {bench[0].backend.name}, so the opinions are not independent.")
        best_first = [group for group, _ in ranked(groups, self._electorate())]
        self._judgement = await judge(self._run, self._subject, self._grounder, best_first, candidates)

    async def _estimate(self) -> list[Estimate]:
        return [await estimate(self._run, reviewer.panelist, reviewer.requests) for reviewer in self._reviewers]

    def _announce(self, estimates: list[Estimate]) -> None:
        subject, judge_ = self._subject, self._lineup.judge
        tokens = max(each.prompt_tokens for each in estimates)
        self._run.tell(
            f"Sending {count_of(len(subject.files), 'file')} ({self._order.target}, about {tokens:,} tokens) to "
            f"{', '.join(each.recipient for each in estimates)}."
            + (f" {judge_.name} ({judge_.backend.destination}) will judge the findings." if judge_ else "")
            + (f" Withholding {count_of(len(subject.withheld), 'secret')}." if subject.withheld else "")
        )

    def _merged(self) -> list[Group]:
        reports = [self._grounder.ground(report) for reviewer in self._reviewers for report in reviewer.reports()]
        return merge(self._subject.own_reports + reports)

    def _electorate(self) -> Electorate:
        return Electorate({each.panelist.voice: len(each.reports()) for each in self._reviewers if each.covered()})

    def _coverage(self) -> Coverage:
        subject = self._subject
        covered = set[str]().union(*(reviewer.covered() for reviewer in self._reviewers))
        too_large = set(subject.files).intersection(*(reviewer.split.too_large for reviewer in self._reviewers))
        missed = [
            Skipped(path, "does not fit any reviewer's window" if path in too_large else "no reviewer answered for it")
            for path in subject.files
            if path not in covered
        ]
        return Coverage([path for path in subject.files if path in covered], subject.skipped, subject.missed + missed)

    def _result(self) -> Review:
        judgement = self._judgement or Judgement(self._merged())
        pairs = ranked(judgement.groups, self._electorate())
        findings = [finding for _, finding in pairs]
        open_ids = {group.lead.key: finding.id for group, finding in pairs if finding.open}
        in_order = [*(open_ids.get(group.lead.key) for group in judgement.fix_first), *open_ids.values()]
        seats = [reviewer.seat(self._why_unfinished) for reviewer in self._reviewers] + self._lineup.absent
        coverage = self._coverage()
        return Review(
            tool=self._run.tool,
            run_id=self._run.id,
            run_dir=str(self._folder.path),
            kind=self._order.kind,
            target=self._order.target,
            verdict=verdict_of(findings, seats, coverage),
            partial=any(seat.failed for seat in seats),
            summary=plain_summary(findings, seats, coverage) if any(astuple(coverage)) else self._why_empty(),
            findings=findings,
            fix_order=[id_ for id_ in dict.fromkeys(in_order) if id_],
            reviews=seats,
            examiners=self._examiners,
            judges=judgement.seats,
            coverage=coverage,
            withheld=self._subject.withheld,
            usage=self._run.usage,
            warnings=self._run.warnings,
        )

    def _why_empty(self) -> str:
        span = self._subject.span
        if span.unborn:
            return "This repository has no commits yet, and no files in this scope. Add some, then review them."
        if span.scope.kind == "uncommitted":
            return "There are no uncommitted changes. To review commits, use --commit HEAD or --base main."
        return f"There are no changes in {span.scope}."

    def _save(self, review: Review) -> Review:
        try:
            self._folder.write_bundle(review)
        except CrosscheckError as error:  # the result has been paid for, and the caller still gets it
            self._run.warn(error.message)
        return review
