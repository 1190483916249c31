"""One reviewer's share of a review: its parts, and what it has said of them so far."""

from functools import cached_property
from typing import Any

from msgspec.structs import replace

from crosscheck.backends.backend import Prompt, Request, estimate_tokens
from crosscheck.backends.panelist import Panelist
from crosscheck.backends.reply import Failure, FailureKind, Reply, Usage
from crosscheck.engine.fan_out import together
from crosscheck.engine.prompting import fence
from crosscheck.engine.run import Run
from crosscheck.engine.structured import Reader
from crosscheck.reviews import dossier
from crosscheck.reviews.brief import OPINION, SECOND_OPINION, Brief, Opinion, SecondOpinion, State
from crosscheck.reviews.finding import Finding, Report
from crosscheck.reviews.ground import Grounder
from crosscheck.reviews.parts import Part, Split, Splitter
from crosscheck.reviews.result import Seat
from crosscheck.reviews.seats import seat_of
from crosscheck.reviews.sequel import Memo

_RECHECK_SHARE = 4  # earlier findings take at most a quarter of a prompt
_RECHECK_CODE_REACH = 3


class Reviewer:
    def __init__(
        self, run: Run, panelist: Panelist, brief: Brief, splitter: Splitter, grounder: Grounder, memo: Memo
    ) -> None:
        self._run = run
        self._asked = panelist
        self._brief = brief
        self._splitter = splitter
        self._grounder = grounder
        self._memo = memo
        self._takes_prompt = panelist.backend.traits.evidence_class != "diff-only"
        self._room = min(run.prompt_room(panelist), run.settings.review.max_prompt_tokens) - brief.tokens
        before = memo.covered.get(panelist.name, {})
        self.carried = {path for path, digest in before.items() if splitter.digest(path) == digest}
        """The files that it has already reviewed, as they are now."""
        self._replies: dict[int, Reply[Opinion]] = {}

    @property
    def panelist(self) -> Panelist:
        """With the model that answered, once that is known."""
        served = (reply.model for _, reply in sorted(self._replies.items()) if reply.model)
        earlier = self._memo.seats.get(self._asked.name)
        return replace(self._asked, served_model=next(served, earlier.model if earlier else None))

    @cached_property
    def split(self) -> Split:
        to_send = [path for path in self._splitter.paths if path not in self.carried]
        if not self._takes_prompt:  # it reads the whole change by itself
            return Split([Part(self._splitter.paths, "")] if to_send else [], [])
        return self._splitter.split(self._room - sum(map(estimate_tokens, self._to_recheck.values())), to_send)

    @cached_property
    def requests(self) -> list[Request]:
        return [self._run.request(self._asked, prompt, self._reader(ids)) for prompt, ids in self._prompts]

    @property
    def has_answered(self) -> bool:
        return self.seat(None).status == "success"

    async def review(self) -> bool:
        """Whether every part was reviewed. Replies are kept as they come, so an interruption loses none."""

        async def review_part(index: int) -> None:
            (prompt, ids), count = self._prompts[index], len(self._prompts)
            task = f"review {index + 1}/{count}" if count > 1 else "review"
            reply = await self._run.ask(self._asked, prompt, self._reader(ids), purpose="review", task=task)
            self._replies[index] = reply
            if reply.value:
                await self._grounder.subject.load(finding.file for finding in reply.value.findings)

        await together(map(review_part, range(len(self._prompts))))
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

    def rechecks(self) -> dict[str, bool | None]:
        """For each earlier finding that it was asked about: whether that is still there, if it said."""
        answers: dict[str, bool | None] = {}
        for index, reply in self._replies.items():
            if reply.failure is None:
                rechecked = reply.value.rechecked if isinstance(reply.value, SecondOpinion) else []
                said = {each.id.strip().lower(): each.state is not State.FIXED for each in rechecked}
                answers |= {id_: said.get(id_) for id_ in self._prompts[index][1]}
                if not self._takes_prompt:  # it has reported everything that it still finds
                    answers |= {finding.id: False for finding in self._own_findings()}
        return answers

    def covered(self) -> set[str]:
        """The files of which this reviewer has reviewed every stretch, now or before."""
        sent: set[str] = set()
        unreviewed: set[str] = set()
        for index, part in enumerate(self.split.parts):
            sent.update(part.paths)
            if index not in self._replies or self._replies[index].failure:
                unreviewed.update(part.paths)
        return self.carried | (sent - unreviewed)

    def covered_digests(self) -> dict[str, str]:
        return {path: self._splitter.digest(path) for path in self.covered()}

    def seat(self, why_unfinished: str | None) -> Seat:
        replies = [reply for _, reply in sorted(self._replies.items())]
        if not self.split.parts and not self.carried:
            replies = [Reply(failure=Failure(FailureKind.TOO_LARGE, "no file of the change fits its window"))]
        elif not self.split.parts and (earlier := self._memo.seats.get(self._asked.name)):
            return replace(earlier, attempts=0, elapsed_ms=0, usage=Usage())
        seat = replace(
            seat_of(self._asked, replies),
            summary=" ".join(opinion.summary.strip() for opinion in self._opinions()[:3] if opinion.able_to_review),
            findings=sum(len(opinion.findings) for opinion in self._opinions()),
        )
        unfinished = len(self._replies) < len(self.split.parts) and not seat.failed
        return replace(seat, status="skipped", error=why_unfinished) if unfinished else seat

    def _own_findings(self) -> list[Finding]:
        """A reviewer re-checks only what it raised: shown another's finding, it would no longer be independent."""
        earlier = (each.finding for each in self._memo.findings if each.finding.open and not each.group.established)
        return [finding for finding in earlier if any(each.reviewer == self._asked.name for each in finding.sources)]

    @cached_property
    def _to_recheck(self) -> dict[str, str]:
        blocks, room = {}, self._room // _RECHECK_SHARE
        for finding in self._own_findings() if self._takes_prompt else ():
            text = dossier.describe(finding)
            if finding.file in self.carried and (now := self._grounder.find_again(finding)):
                text += f"\n\n{dossier.code_for(now, self._grounder, _RECHECK_CODE_REACH)}"
            block = fence(f"EARLIER {finding.id}", text)
            if (room := room - estimate_tokens(block)) < 0:
                break
            blocks[finding.id] = block
        return blocks

    @cached_property
    def _prompts(self) -> list[tuple[Prompt, list[str]]]:
        """Each part's prompt, and the ids of its earlier findings: those in its files, and in the first the rest."""
        part_of = {path: index for index, part in enumerate(self.split.parts) for path in part.paths}
        ids: list[list[str]] = [[] for _ in self.split.parts]
        for finding in self._own_findings() if ids else ():
            if finding.id in self._to_recheck:
                ids[part_of.get(finding.file or "", 0)].append(finding.id)
        return [
            (self._brief.prompt(part, self._splitter.paths, [self._to_recheck[id_] for id_ in own]), own)
            for part, own in zip(self.split.parts, ids, strict=True)
        ]

    def _reader(self, recheck_ids: list[str]) -> Reader[Any]:
        return SECOND_OPINION if recheck_ids else OPINION

    def _opinions(self) -> list[Opinion]:
        return [reply.value for _, reply in sorted(self._replies.items()) if reply.value]
