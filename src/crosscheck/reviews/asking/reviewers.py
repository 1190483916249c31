"""A review's reviewers together: asking them, and what they have covered between them."""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from crosscheck.backends.panelist import Panelist
from crosscheck.engine.estimate import Estimate, estimate, refuse_if_too_costly
from crosscheck.engine.fan_out import until_quorum
from crosscheck.engine.run import Run
from crosscheck.engine.wording import count_of
from crosscheck.reviews.asking.assignment import Assigner
from crosscheck.reviews.asking.parts import Splitter
from crosscheck.reviews.asking.requirements import tally, unmet
from crosscheck.reviews.asking.reviewer import Reviewer
from crosscheck.reviews.briefing.brief import Background
from crosscheck.reviews.briefing.commission import Commission
from crosscheck.reviews.finding import Group
from crosscheck.reviews.history.memo import Memo
from crosscheck.reviews.history.sequel import Answers
from crosscheck.reviews.lineup import Lineup
from crosscheck.reviews.result import Coverage, Requirement, Skipped, TestExecution
from crosscheck.reviews.subjects.ground import Grounder

_LISTED_FILES = 50


class Reviewers:
    def __init__(
        self,
        run: Run,
        commission: Commission,
        lineup: Lineup,
        memo: Memo,
        grounder: Grounder,
        test_output: Sequence[Background] = (),
    ) -> None:
        self._run = run
        self._subject = subject = grounder.subject
        self._plan = commission.plan
        self._judge = lineup.judge
        # A plan, or a change held against one, is judged as a whole; other changes can be judged file by file.
        as_a_whole = self._plan or not subject.is_change
        splitter = Splitter(subject.files.values(), bound_by=repr(commission.brief.background) if as_a_whole else None)
        background = [*commission.brief.background, *test_output, *_of_files_gone(memo.files_gone(subject.files))]
        assigner = Assigner(replace(commission.brief, background=background), splitter, grounder)
        self.all = [Reviewer(run, each, assigner, memo) for each in lineup.reviewers]
        self._counting = [each for each in self.all if not each.panelist.backend.traits.is_linter] or self.all
        """Those whose answer covers a file and counts towards a quorum."""

    @property
    def answered(self) -> list[Panelist]:
        return [each.panelist for each in self.all if each.covered()]

    async def estimates(self) -> list[Estimate]:
        return [await estimate(self._run, each.panelist, each.requests) for each in self.all]

    async def ask(self, quorum: int | None, target: str) -> None:
        busy = [each for each in self.all if each.tasks]
        quorum = quorum and quorum - sum(each.has_answered for each in self._counting)
        if not busy or (quorum is not None and quorum <= 0):
            return
        estimates = await self.estimates()
        await refuse_if_too_costly(self._run, estimates)
        self._announce([each for each in estimates if each.requests], target)

        async def counts(reviewer: Reviewer) -> bool:
            return await reviewer.review() and reviewer in self._counting

        await until_quorum(map(counts, busy), quorum, bool)

    def coverage(self) -> Coverage:
        subject = self._subject
        covered = set[str]().union(*(each.covered() for each in self._counting))
        anew = set[str]().union(*(each.covered() - each.carried for each in self._counting))
        too_large = set(subject.files).intersection(*(each.too_large for each in self._counting))
        missed = [
            Skipped(path, "does not fit any reviewer's window" if path in too_large else "no reviewer answered for it")
            for path in subject.files
            if path not in covered
        ]
        reviewed = [path for path in subject.files if path in covered]
        return Coverage(reviewed, subject.skipped, subject.missed + missed, [p for p in reviewed if p not in anew])

    def requirements(self) -> tuple[list[Requirement], list[Group]]:
        """How far the plan is met, and a finding for each requirement that is not."""
        if self._plan is None:
            return [], []
        requirements = tally(self._plan, [each.assessments(self._plan) for each in self.all])
        made = Counter({each.panelist.name: len(each.reports()) for each in self.all})
        return requirements, unmet(self._plan, requirements, [each.panelist for each in self.all], made)

    def answers(self, requirements: Sequence[Requirement], tests: TestExecution | None) -> Answers:
        said = {(id_, each.panelist.name): answer for each in self.all for id_, answer in each.rechecks().items()}
        coverage = self.coverage()
        outstanding = {each.text for each in requirements if each.status != "implemented"}
        edited = self._subject.files.keys() - set(coverage.carried_over)
        tested = tests is not None and tests.outcome in ("passed", "failed")
        return Answers(said, edited, {each.file for each in coverage.missed}, outstanding, tested)

    def _announce(self, estimates: list[Estimate], target: str) -> None:
        subject, judge = self._subject, self._judge
        sent = {path for reviewer in self.all for task in reviewer.tasks for path in task.part.paths}
        tokens = max(each.prompt_tokens for each in estimates)
        self._run.tell(
            f"Sending {count_of(len(sent), 'file')} ({target}, about {tokens:,} tokens) to "
            f"{', '.join(each.recipient for each in estimates)}."
            + (f" {judge.name} ({judge.backend.destination}) will judge the findings." if judge else "")
            + (f" Withholding {count_of(len(subject.withheld), 'secret')}." if subject.withheld else "")
        )


def _of_files_gone(paths: set[str]) -> list[Background]:
    introduction = "These files were under review last time, and no longer are:"
    text = "\n".join(sorted(paths)[:_LISTED_FILES])
    return [Background(name="files gone", introduction=introduction, text=text, trim_order=1)] if paths else []
