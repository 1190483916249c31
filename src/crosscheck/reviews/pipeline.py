"""The one review pipeline: parts, reviewers in parallel, ground, merge, cross-examine and judge, result."""

import contextlib
from collections import Counter
from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct
from msgspec.structs import astuple, replace

from crosscheck.backends.panelist import Panelist
from crosscheck.engine.estimate import Estimate, estimate, refuse_if_too_costly
from crosscheck.engine.fan_out import until_quorum
from crosscheck.engine.run import Run
from crosscheck.engine.wording import count_of, names
from crosscheck.errors import CrosscheckError
from crosscheck.reviews.asking.assignment import Assigner
from crosscheck.reviews.asking.parts import Splitter
from crosscheck.reviews.asking.requirements import tally, unmet
from crosscheck.reviews.asking.reviewer import Reviewer
from crosscheck.reviews.briefing.brief import Brief
from crosscheck.reviews.briefing.commission import Commission
from crosscheck.reviews.finding import Verification
from crosscheck.reviews.history.memo import Earlier, Memo, memo_key, read_memo
from crosscheck.reviews.history.memory import Memory
from crosscheck.reviews.history.sequel import Answers, Sequel, reconcile, with_surroundings
from crosscheck.reviews.judging.belief import Electorate
from crosscheck.reviews.judging.hearing import Hearing
from crosscheck.reviews.lineup import Lineup
from crosscheck.reviews.merging.merge import merge
from crosscheck.reviews.outcome import Label, compose
from crosscheck.reviews.output.run_folder import Record, RunFolder
from crosscheck.reviews.result import Coverage, Requirement, Review, Skipped, TestExecution
from crosscheck.reviews.subjects.ground import Grounder
from crosscheck.reviews.subjects.scope import Span
from crosscheck.reviews.verdict import with_tests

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
        self._seat_reviewers(commission.brief)
        self._why_unfinished = "the quorum had answered"
        self._sequel: Sequel | None = None
        self._hearing: Hearing | None = None
        self._requirements: list[Requirement] = []
        self._own_reports = self._subject.own_reports
        self._tests = TestExecution("not_run") if commission.brief.kind == "tests" else None
        self._digest = ""

    def _seat_reviewers(self, brief: Brief) -> None:
        # A plan, or a change held against one, is judged as a whole; other changes can be judged file by file.
        as_a_whole = self._commission.plan or not self._subject.is_change
        bound_by = repr(self._commission.brief.background) if as_a_whole else None
        assigner = Assigner(brief, Splitter(self._subject.files.values(), bound_by=bound_by), self._grounder)
        self._reviewers = [Reviewer(self._run, each, assigner, self._memo or Memo()) for each in self._lineup.reviewers]
        self._counting = [
            each for each in self._reviewers if not each.panelist.backend.traits.is_linter
        ] or self._reviewers
        """Those whose answer covers a file and counts towards a quorum."""

    async def review(self) -> Review:
        def so_far() -> Record:
            self._why_unfinished = "the review was stopped"
            return self._record(self._result())

        with self._folder.saving_if_stopped(so_far):
            await self._load_earlier_files()
            await self._run_tests()
            await self._ask_reviewers()
            hearing = self._hearing = self._gather()
            answered = [each.panelist for each in self._reviewers if each.covered()]
            if self._order.judging and not (self._sequel and self._sequel.settled):
                await hearing.hold(answered, self._lineup.judge)
            await self._prove(hearing, answered)
        review = self._result()
        self._remember(review, hearing)
        if phase := self._commission.phase:
            from crosscheck.reviews.output.phase_result import conclude_phase

            review = conclude_phase(self._run, phase, review)
        return self._folder.save(self._record(review))

    async def dry_run(self) -> Review:
        """Everything up to the first request. The verdict says `incomplete`, since nothing was reviewed."""
        await self._load_earlier_files()
        estimates = await self._estimate()
        for reviewer in self._reviewers:
            self._folder.write_prompts(reviewer.panelist.name, reviewer.requests)
        try:
            await refuse_if_too_costly(self._run, estimates)
        except CrosscheckError as refusal:
            self._run.warn(f"A real run would be refused. {refusal}")
        self._why_unfinished = "this is a dry run"
        result = replace(self._result(), dry_run=True, estimates=estimates, fixed=[])
        if self._reviewers:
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
            brief = self._commission.brief
            self._seat_reviewers(
                replace(brief, background=[*brief.background, *project_tests.for_reviewers(self._tests)])
            )

    async def _prove(self, hearing: Hearing, answered: list[Panelist]) -> None:
        memo, shell = self._memo or Memo(), self._order.prove_in
        if memo.proved_on or shell:
            with contextlib.suppress(CrosscheckError):  # without a digest, no proof is carried over
                self._digest = await self._run.snapshot.digest()
                hearing.proofs = memo.proofs_on(self._digest)
        if shell:
            from crosscheck.reviews.running.proving import prove

            await prove(self._run, shell, self._subject, hearing, [*answered, *filter(None, [self._lineup.judge])])

    async def _ask_reviewers(self) -> None:
        busy = [reviewer for reviewer in self._reviewers if reviewer.tasks]
        quorum = self._order.quorum and self._order.quorum - sum(each.has_answered for each in self._counting)
        if not busy or (quorum is not None and quorum <= 0):
            return
        estimates = await self._estimate()
        await refuse_if_too_costly(self._run, estimates)
        self._announce([each for each in estimates if each.requests])

        async def counts(reviewer: Reviewer) -> bool:
            return await reviewer.review() and reviewer in self._counting

        await until_quorum(map(counts, busy), quorum, bool)

    async def _estimate(self) -> list[Estimate]:
        return [await estimate(self._run, reviewer.panelist, reviewer.requests) for reviewer in self._reviewers]

    def _announce(self, estimates: list[Estimate]) -> None:
        if not estimates:
            return
        subject, judge = self._subject, self._lineup.judge
        sent = {path for reviewer in self._reviewers for task in reviewer.tasks for path in task.part.paths}
        tokens = max(each.prompt_tokens for each in estimates)
        self._run.tell(
            f"Sending {count_of(len(sent), 'file')} ({self._order.label.target}, about {tokens:,} tokens) to "
            f"{', '.join(each.recipient for each in estimates)}."
            + (f" {judge.name} ({judge.backend.destination}) will judge the findings." if judge else "")
            + (f" Withholding {count_of(len(subject.withheld), 'secret')}." if subject.withheld else "")
        )

    def _gather(self) -> Hearing:
        reports = [self._grounder.ground(report) for reviewer in self._reviewers for report in reviewer.reports()]
        groups = merge(self._own_reports + reports)
        if plan := self._commission.plan:
            self._requirements = tally(plan, [reviewer.assessments(plan) for reviewer in self._reviewers])
            made = Counter(report.reviewer for report in reports)
            groups += unmet(plan, self._requirements, [reviewer.panelist for reviewer in self._reviewers], made)
        if self._memo:
            answers = self._answers()
            self._sequel = reconcile(groups, self._memo, answers, self._grounder)
            groups = self._sequel.groups
        counts = {each.panelist.voice: 0 for each in self._reviewers if each.covered()}
        for report in (report for group in groups for report in group.reports if not report.established):
            counts[report.voice] = counts.get(report.voice, 0) + 1
        return Hearing(self._run, self._grounder, self._memory, groups, Electorate(counts, self._memory.weights()))

    def _answers(self) -> Answers:
        said = {
            (id_, each.panelist.name): answer for each in self._reviewers for id_, answer in each.rechecks().items()
        }
        coverage = self._coverage()
        outstanding = {each.text for each in self._requirements if each.status != "implemented"}
        edited = self._subject.files.keys() - set(coverage.carried_over)
        return Answers(said, edited, {each.file for each in coverage.missed}, outstanding)

    def _coverage(self) -> Coverage:
        subject = self._subject
        covered = set[str]().union(*(reviewer.covered() for reviewer in self._counting))
        anew = set[str]().union(*(reviewer.covered() - reviewer.carried for reviewer in self._counting))
        too_large = set(subject.files).intersection(*(reviewer.too_large for reviewer in self._counting))
        missed = [
            Skipped(path, "does not fit any reviewer's window" if path in too_large else "no reviewer answered for it")
            for path in subject.files
            if path not in covered
        ]
        reviewed = [path for path in subject.files if path in covered]
        return Coverage(reviewed, subject.skipped, subject.missed + missed, [p for p in reviewed if p not in anew])

    def _result(self) -> Review:
        hearing, memo = self._hearing or self._gather(), self._memo or Memo()
        seats = [reviewer.seat(self._why_unfinished) for reviewer in self._reviewers] + self._lineup.absent
        for seat in seats:
            if seat.status == "skipped" and seat.failure:
                self._run.warn(f"{seat.reviewer} was skipped: {seat.error}.")
        coverage = self._coverage()
        review = compose(self._run, self._order.label, self._folder, hearing, seats, coverage, memo.fix_order)
        if unanswered := [each.id for each in self._requirements if not each.assessments and not coverage.missed]:
            review = replace(review, verdict="incomplete", summary=f"No reviewer answered for {names(unanswered)}.")
        review = replace(
            review,
            summary=review.summary if any(astuple(coverage)) else _why_empty(self._subject.span),
            fixed=self._sequel.fixed if self._sequel else [],
            withheld=self._subject.withheld,
            requirements=self._requirements,
            plan_digest=self._commission.plan_digest,
        )
        return with_tests(review, self._tests) if self._tests else review

    def _record(self, review: Review) -> Record:
        claims = {each.panelist.name: [report.claim for report in each.reports()] for each in self._reviewers}
        for report in (each for group in (self._hearing.groups if self._hearing else ()) for each in group.reports):
            if report.stood_by or report.requirement:  # carried over, or worked out from an assessment
                claims.setdefault(report.reviewer, []).append(report.claim)
        attempts = {
            each.panelist.name: [a for reply in each.replies for a in reply.history] for each in self._reviewers
        }
        return Record(review, claims, attempts, self._hearing.judge_attempts if self._hearing else ())

    def _remember(self, review: Review, hearing: Hearing) -> None:
        if review.verdict == "nothing-to-review":
            return
        self._memory.remember(review)
        if self._memo_key is None:
            return
        memo = Memo(
            covered={each.panelist.name: each.covered_digests() for each in self._reviewers},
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


def _why_empty(span: Span) -> str:
    if span.unborn:
        return "This repository has no commits yet, and no files in this scope. Add some, then review them."
    if span.scope.kind == "uncommitted":
        return (
            "There are no uncommitted changes, submodules apart. To review commits, use --commit HEAD or --base main."
        )
    return f"There are no changes in {span.scope}. To review work that is not staged or committed, give no scope."
