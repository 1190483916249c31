"""The one review pipeline: parts, reviewers in parallel, ground, merge, cross-examine and judge, result."""

import contextlib
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct
from msgspec.structs import astuple, replace

from crosscheck.engine.estimate import refuse_if_too_costly
from crosscheck.engine.run import Run
from crosscheck.engine.wording import count_of
from crosscheck.errors import CrosscheckError
from crosscheck.reviews.asking.reviewers import Reviewers
from crosscheck.reviews.briefing.commission import Commission
from crosscheck.reviews.composing import Label, compose
from crosscheck.reviews.finding import Verification
from crosscheck.reviews.history.memo import Earlier, Memo, memo_key, read_memo
from crosscheck.reviews.history.memory import Memory
from crosscheck.reviews.history.sequel import Sequel, reconcile, with_surroundings
from crosscheck.reviews.judging.belief import Electorate
from crosscheck.reviews.judging.hearing import Hearing
from crosscheck.reviews.lineup import Lineup
from crosscheck.reviews.merging.merge import merge
from crosscheck.reviews.output.run_folder import Record, RunFolder
from crosscheck.reviews.result import Requirement, Review, TestExecution
from crosscheck.reviews.subjects.ground import Grounder
from crosscheck.reviews.verdict import with_requirements, with_tests

if TYPE_CHECKING:
    from crosscheck.engine.shell import Shell


class Order(Struct, frozen=True, kw_only=True):
    """What the caller asked for, beyond the subject and the panel."""

    label: Label
    quorum: int | None
    judging: bool
    afresh: bool
    prove_in: "Shell | None" = None


class Pipeline:
    """Holds what has been learned so far, so that a result can be written at any moment."""

    def __init__(
        self, run: Run, order: Order, commission: Commission, lineup: Lineup, memory: Memory, folder: RunFolder
    ) -> None:
        self._run = run
        self._order = order
        self._commission = commission
        self._subject = commission.opened.subject
        self._lineup = lineup
        self._memory = memory
        self._folder = folder
        self._grounder = Grounder(self._subject)
        self._memo_key = memo_key(commission, lineup, judging=order.judging)
        self._memo = read_memo(memory.memo(self._memo_key)) if self._memo_key and not order.afresh else None
        self._reviewers = Reviewers(run, commission, lineup, self._memo or Memo(), self._grounder)
        self._why_unfinished = "the quorum had answered"
        self._sequel: Sequel | None = None
        self._hearing: Hearing | None = None
        self._requirements: list[Requirement] = []
        self._own_reports = self._subject.own_reports
        self._tests = TestExecution("not_run") if commission.brief.kind == "tests" else None
        self._digest = ""

    async def review(self) -> Review:
        def so_far() -> Record:
            self._why_unfinished = "the review was stopped"
            return self._record(self._result())

        with self._folder.saving_if_stopped(so_far):
            await self._load_earlier_files()
            await self._run_tests()
            await self._reviewers.ask(self._order.quorum, self._order.label.target)
            hearing = self._hearing = self._gather()
            if self._order.judging and not (self._sequel and self._sequel.settled):
                await hearing.hold(self._reviewers.answered, self._lineup.judge)
            await self._prove(hearing)
        review = self._result()
        self._remember(review, hearing)
        if phase := self._commission.phase:
            from crosscheck.reviews.output.phase_result import conclude_phase

            review = conclude_phase(self._run, phase, review)
        return self._folder.save(self._record(review))

    async def dry_run(self) -> Review:
        """Everything up to the first request. The verdict says `incomplete`, since nothing was reviewed."""
        await self._load_earlier_files()
        estimates = await self._reviewers.estimates()
        for reviewer in self._reviewers.all:
            self._folder.write_prompts(reviewer.panelist.name, reviewer.requests)
        try:
            await refuse_if_too_costly(self._run, estimates)
        except CrosscheckError as refusal:
            self._run.warn(f"A real run would be refused. {refusal}")
        self._why_unfinished = "this is a dry run"
        result = replace(self._result(), dry_run=True, estimates=estimates, fixed=[])
        if estimates:
            summary = f"Dry run of {count_of(len(self._subject.files), 'file')}: nothing was sent."
            result = replace(result, verdict="incomplete", summary=summary)
        return self._folder.save(self._record(result))

    async def _load_earlier_files(self) -> None:
        if self._memo:
            votes = (vote for each in self._memo.findings for vote in each.group.votes)
            await self._subject.load(
                [*(r.claim.file for each in self._memo.findings for r in each.group.reports), *(v.file for v in votes)]
            )

    async def _run_tests(self) -> None:
        if self._tests and self._subject.is_change and self._subject.files:
            from crosscheck.reviews.running import project_tests

            self._tests = await project_tests.run_tests(self._run, self._subject)
            self._own_reports = self._own_reports + project_tests.failures(self._tests, len(self._own_reports))
            memo, output = self._memo or Memo(), project_tests.for_reviewers(self._tests)
            self._reviewers = Reviewers(self._run, self._commission, self._lineup, memo, self._grounder, output)

    async def _prove(self, hearing: Hearing) -> None:
        memo, shell = self._memo or Memo(), self._order.prove_in
        if memo.proved_on or shell:
            with contextlib.suppress(CrosscheckError):  # without a digest, no proof is carried over
                self._digest = await self._run.snapshot.digest()
                hearing.proofs = memo.proofs_on(self._digest)
        if shell:
            from crosscheck.reviews.running.proving import prove

            await prove(self._run, shell, self._subject, hearing, self._reviewers.answered, self._lineup.judge)

    def _gather(self) -> Hearing:
        reports = [self._grounder.ground(report) for each in self._reviewers.all for report in each.reports()]
        self._requirements, unmet = self._reviewers.requirements()
        groups = merge(self._own_reports + reports) + unmet
        if self._memo:
            answers = self._reviewers.answers(self._requirements, self._tests)
            self._sequel = reconcile(groups, self._memo, answers, self._grounder)
            groups = self._sequel.groups
        counts = {each.voice: 0 for each in self._reviewers.answered}
        for report in (report for group in groups for report in group.reports if not report.established):
            counts[report.voice] = counts.get(report.voice, 0) + 1
        return Hearing(self._run, self._grounder, self._memory, groups, Electorate(counts, self._memory.weights()))

    def _result(self) -> Review:
        hearing, memo = self._hearing or self._gather(), self._memo or Memo()
        seats = [reviewer.seat(self._why_unfinished) for reviewer in self._reviewers.all] + self._lineup.absent
        for seat in seats:
            if seat.status == "skipped" and seat.failure:
                self._run.warn(f"{seat.reviewer} was skipped: {seat.error}.")
        coverage = self._reviewers.coverage()
        review = compose(self._run, self._order.label, self._folder, hearing, seats, coverage, memo.fix_order)
        if not coverage.missed:
            review = with_requirements(review, self._requirements)
        review = replace(
            review,
            summary=review.summary if any(astuple(coverage)) else self._subject.span.why_empty,
            fixed=self._sequel.fixed if self._sequel else [],
            withheld=self._subject.withheld,
            requirements=self._requirements,
            plan_digest=self._commission.plan_digest,
        )
        return with_tests(review, self._tests) if self._tests else review

    def _record(self, review: Review) -> Record:
        reviewers = {each.panelist.name: each for each in self._reviewers.all}
        claims = {name: [report.claim for report in each.reports()] for name, each in reviewers.items()}
        for report in (each for group in (self._hearing.groups if self._hearing else ()) for each in group.reports):
            if report.stood_by or report.requirement:  # carried over, or worked out from an assessment
                claims.setdefault(report.reviewer, []).append(report.claim)
        attempts = {name: [a for reply in each.replies for a in reply.history] for name, each in reviewers.items()}
        return Record(review, claims, attempts, self._hearing.judge_attempts if self._hearing else ())

    def _remember(self, review: Review, hearing: Hearing) -> None:
        self._memory.remember(review)
        if self._memo_key is None:
            return
        memo = Memo(
            covered={each.panelist.name: each.covered_digests() for each in self._reviewers.all},
            seats={seat.reviewer: seat for seat in review.reviews if seat.status == "success"},
            findings=[
                Earlier(with_surroundings(group, self._grounder), finding) for group, finding in hearing.ranked()
            ],
            fix_order=review.fix_order,
            requirements=review.requirements,
            heard=hearing.went_well,
            proved_on=self._digest if any(f.verification is Verification.REPRODUCED for f in review.findings) else "",
        )
        self._memory.keep_memo(self._memo_key, msgspec.json.encode(memo))
