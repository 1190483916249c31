"""What one reviewer is sent: the parts that fit its budget, and the findings that it is to re-check."""

from collections.abc import Mapping
from functools import cached_property

from msgspec import Struct

from crosscheck.backends.backend import Prompt, estimate_tokens
from crosscheck.backends.panelist import Panelist
from crosscheck.engine.prompting import fence
from crosscheck.engine.run import Run
from crosscheck.engine.structured import Reader
from crosscheck.reviews.asking.opinion import Opinion
from crosscheck.reviews.asking.parts import Part, Split, Splitter
from crosscheck.reviews.briefing.brief import OTHER_FILES_TOKENS, Brief
from crosscheck.reviews.finding import Report
from crosscheck.reviews.history.tracking import find_again
from crosscheck.reviews.judging import dossier
from crosscheck.reviews.result import Trimmed
from crosscheck.reviews.subjects.ground import Grounder

DEFAULT_PROMPT_TOKENS = 100_000
"""Models find less in a very long prompt, and parts run in parallel, so a large window is not filled unasked."""

_MIN_PART_TOKENS = 300
_RECHECK_SHARE = 4  # earlier findings take at most a quarter of a prompt
_RECHECK_CODE_REACH = 3


def prompt_budget(run: Run, panelist: Panelist) -> int:
    review, room = run.settings.review, run.prompt_room(panelist)
    own = review.max_prompt_tokens_per_reviewer.get(panelist.backend.name)
    budget = next((each for each in (own, review.max_prompt_tokens) if each not in (None, -1)), DEFAULT_PROMPT_TOKENS)
    return min(budget or room, room)


class Task(Struct, frozen=True):
    part: Part
    prompt: Prompt
    reader: Reader[Opinion]
    recheck_ids: list[str]


class Assigner:
    """Reviewers in the same position share one assignment, which for a large change is megabytes of text."""

    def __init__(self, brief: Brief, splitter: Splitter, grounder: Grounder) -> None:
        self._brief = brief
        self.splitter = splitter
        self.grounder = grounder
        self._made: dict[tuple[object, ...], Assignment] = {}

    def assign(self, budget: int, paths: list[str], earlier: Mapping[str, Report]) -> "Assignment":
        new = Assignment(self._brief, budget, self.splitter, paths, earlier, self.grounder)
        return self._made.setdefault((budget, tuple(paths), *earlier.values()), new)


class Assignment:
    def __init__(
        self,
        brief: Brief,
        budget: int,
        splitter: Splitter,
        paths: list[str],
        earlier: Mapping[str, Report],
        grounder: Grounder,
    ) -> None:
        self._full_brief = brief
        self._budget = budget
        self._splitter = splitter
        self._paths = paths
        self._earlier = earlier
        self._grounder = grounder

    @cached_property
    def split(self) -> Split:
        room = self._room(self._brief)
        if not self._paths or self._size <= room:
            return self._splitter.split(room, self._paths)
        room -= OTHER_FILES_TOKENS if self._paths == self._splitter.paths and len(self._paths) > 1 else 0
        return self._splitter.split(room, self._paths) if room >= _MIN_PART_TOKENS else Split([], self._paths)

    @cached_property
    def tasks(self) -> list[Task]:
        parts = self.split.parts
        parts_of: dict[str | None, list[int]] = {}
        for index, part in enumerate(parts):
            for path in part.paths:
                parts_of.setdefault(path, []).append(index)
        ids: list[list[str]] = [[] for _ in parts]
        for id_ in self._rechecks if parts else ():
            # It goes with the stretch that holds its line, or else with the first part.
            claim = (self._now[id_] or self._earlier[id_]).claim
            stretches = parts_of.get(claim.file, [0])
            ids[next((n for n in stretches if f"\n{claim.line or 0:>5} " in parts[n].text), stretches[0])].append(id_)
        return [
            Task(
                part,
                self._brief.prompt(part, self._splitter.paths, [self._rechecks[id_] for id_ in own]),
                self._brief.reader(rechecking=bool(own)),
                own,
            )
            for part, own in zip(parts, ids, strict=True)
        ]

    @property
    def trimmed(self) -> Trimmed | None:
        brief = self._brief
        if not (self.tasks and (brief.omitted or brief.shortened)):
            return None
        largest = max(task.reader.instruct(task.prompt).tokens for task in self.tasks)
        return Trimmed(self._budget, largest, list(brief.omitted), list(brief.shortened))

    @property
    def too_small(self) -> str:
        least = self._budget - self._room(self._brief) + min(self._size, _MIN_PART_TOKENS + OTHER_FILES_TOKENS)
        return (
            f"budget_too_small: its prompts may hold {self._budget:,} tokens, and this review needs at least "
            f"{max(least, self._budget + 1):,}; raise review.max_prompt_tokens or use a model with a larger window"
        )

    @cached_property
    def _size(self) -> int:
        return self._splitter.tokens(self._paths)

    @cached_property
    def _brief(self) -> Brief:
        """Background gives way before the subject is split, and only until it fits.

        A change is the exception. It splits well, so it keeps its background while that leaves it half of each prompt.
        """
        needed = min(self._size, self._budget // 2) if self._full_brief.noun == "change" else self._size
        for brief in self._full_brief.trimmings():
            if needed <= self._room(brief):
                break
        return brief

    def _room(self, brief: Brief) -> int:
        others = OTHER_FILES_TOKENS if self._paths != self._splitter.paths else 0
        return self._budget - brief.tokens(list(self._rechecks.values())) - others

    @cached_property
    def _now(self) -> dict[str, Report | None]:
        return {id_: find_again(self._grounder, report) for id_, report in self._earlier.items()}

    @cached_property
    def _rechecks(self) -> dict[str, str]:
        """Those in the files being sent come first, in case there is not room for all."""
        blocks, room, sent = {}, self._budget // _RECHECK_SHARE, set(self._paths)
        for id_, report in sorted(self._earlier.items(), key=lambda pair: pair[1].claim.file not in sent):
            now = self._now[id_]
            text = dossier.describe((now or report).claim)
            if now and now.claim.file not in sent:
                text += f"\n\n{dossier.code_for(now, self._grounder, _RECHECK_CODE_REACH)}"
            block = fence(f"EARLIER {id_}", text)
            if (room := room - estimate_tokens(block)) < 0:
                break
            blocks[id_] = block
        return blocks
