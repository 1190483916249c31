"""Takes merged groups through identification, cross-examination and judging. `review` and `merge` share it."""

from collections.abc import Sequence

from crosscheck.backends.panelist import Panelist
from crosscheck.backends.reply import Attempt
from crosscheck.engine.run import Run
from crosscheck.reviews.finding import Finding, Group, Proof
from crosscheck.reviews.history.memory import Memory
from crosscheck.reviews.judging.belief import Electorate
from crosscheck.reviews.judging.standing import ranked
from crosscheck.reviews.lineup import able_to_answer
from crosscheck.reviews.result import Seat
from crosscheck.reviews.subjects.ground import Grounder


class Hearing:
    """Each step leaves `groups` whole, so a result can be made from it whenever the run is stopped."""

    def __init__(
        self, run: Run, grounder: Grounder, memory: Memory, groups: list[Group], electorate: Electorate
    ) -> None:
        self._run = run
        self._grounder = grounder
        self._electorate = electorate
        self.groups, self._known_ids = memory.identify(groups, grounder)
        self._fix_first: list[Group] = []
        self.examiners: list[Seat] = []
        self.judges: list[Seat] = []
        self.judge_attempts: list[Attempt] = []
        self.provers: list[Seat] = []
        self.proofs: dict[str, Proof] = {}
        """By finding id."""

    @property
    def has_cases(self) -> bool:
        return any(not group.established and not group.decision for group in self.groups)

    @property
    def went_well(self) -> bool:
        return not any(seat.failed for seat in [*self.examiners, *self.judges[-1:]])

    async def hold(self, panel: Sequence[Panelist], named_judge: Panelist | None) -> None:
        from crosscheck.reviews.judging.examine import CrossExaminer
        from crosscheck.reviews.judging.judge import judge

        able = able_to_answer(self._run, panel)
        bench = able + ([named_judge] if named_judge and named_judge.name not in (each.name for each in able) else [])
        if not (bench and self.has_cases):
            return
        examiner = CrossExaminer(self._run, self._grounder, bench)
        self.groups, self.examiners = await examiner.examine([group for group, _ in self.ranked()])
        # Whoever has just failed as a cross-examiner is the least likely to manage as judge.
        failed = {seat.reviewer for seat in self.examiners if seat.failed}
        candidates = [named_judge] if named_judge else sorted(able, key=lambda panelist: panelist.name in failed)
        if {report.vendor for group in self.groups for report in group.reports if not group.established} | {
            panelist.vendor for panelist in bench
        } == {bench[0].vendor}:
            self._run.warn(f"Every seat was filled by {bench[0].backend.name}, so the opinions are not independent.")
        best_first = [group for group, _ in self.ranked()]
        # The judge is not shown what the user has dismissed, so it cannot fold anything else into that.
        dismissed = [group for group in best_first if group.decision == "dismissed"]
        cases = [group for group in best_first if group.decision != "dismissed"]
        judgement = await judge(self._run, self._grounder, cases, candidates)
        self.groups, self._fix_first, self.judges = judgement.groups + dismissed, judgement.fix_first, judgement.seats
        self.judge_attempts = judgement.attempts

    def ranked(self) -> list[tuple[Group, Finding]]:
        return ranked(self.groups, self._electorate, self._known_ids, self.proofs)

    def fix_order(self, pairs: Sequence[tuple[Group, Finding]], earlier: Sequence[str] = ()) -> list[str]:
        """The judge's order, or else the one from the review before, and then the rest by rank."""
        open_ids = {group.lead.key: finding.id for group, finding in pairs if finding.open}
        chosen = [open_ids.get(group.lead.key) for group in self._fix_first] or list(earlier)
        still_open = set(open_ids.values())
        return [id_ for id_ in dict.fromkeys([*chosen, *open_ids.values()]) if id_ in still_open]
