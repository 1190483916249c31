"""One reviewer's share of a review: its parts, and what it has said of them so far."""

from msgspec.structs import replace

from crosscheck.backends.backend import Request
from crosscheck.backends.panelist import Panelist
from crosscheck.backends.reply import Failure, FailureKind, Reply
from crosscheck.engine.fan_out import together
from crosscheck.engine.run import Run
from crosscheck.reviews.brief import OPINION, Brief, Opinion
from crosscheck.reviews.finding import Report
from crosscheck.reviews.parts import Splitter
from crosscheck.reviews.result import Seat
from crosscheck.reviews.seats import seat_of
from crosscheck.reviews.subject import Subject


class Reviewer:
    def __init__(self, run: Run, panelist: Panelist, brief: Brief, splitter: Splitter) -> None:
        self._run = run
        self.panelist = panelist
        room = min(run.prompt_room(panelist), run.settings.review.max_prompt_tokens)
        self.split = splitter.split(room - brief.tokens)
        self._prompts = [brief.prompt(part, self.split) for part in self.split.parts]
        self._replies: dict[int, Reply[Opinion]] = {}

    @property
    def requests(self) -> list[Request]:
        return [self._run.request(self.panelist, prompt, OPINION) for prompt in self._prompts]

    async def review(self, subject: Subject) -> bool:
        """Whether every part was reviewed. Replies are kept as they come, so an interruption loses none."""

        async def review_part(index: int) -> None:
            count = len(self._prompts)
            task = f"review {index + 1}/{count}" if count > 1 else "review"
            reply = await self._run.ask(self.panelist, self._prompts[index], OPINION, purpose="review", task=task)
            self._replies[index] = reply
            if reply.value:
                await subject.load(finding.file for finding in reply.value.findings)

        await together(map(review_part, range(len(self._prompts))))
        return self.seat(None).status == "success"

    def reports(self) -> list[Report]:
        claims = [finding.as_claim() for opinion in self._opinions() for finding in opinion.findings]
        name, voice = self.panelist.name, self.panelist.voice
        return [Report(claim=claim, reviewer=name, index=index, voice=voice) for index, claim in enumerate(claims)]

    def covered(self) -> set[str]:
        """The files of which this reviewer has reviewed every stretch."""
        sent: set[str] = set()
        unreviewed: set[str] = set()
        for index, part in enumerate(self.split.parts):
            sent.update(part.paths)
            if index not in self._replies or self._replies[index].failure:
                unreviewed.update(part.paths)
        return sent - unreviewed

    def seat(self, why_unfinished: str | None) -> Seat:
        replies = [reply for _, reply in sorted(self._replies.items())]
        if not self._prompts:
            replies = [Reply(failure=Failure(FailureKind.TOO_LARGE, "no file of the change fits its window"))]
        seat = replace(
            seat_of(self.panelist, replies),
            summary=" ".join(opinion.summary.strip() for opinion in self._opinions()[:3] if opinion.able_to_review),
            findings=sum(len(opinion.findings) for opinion in self._opinions()),
        )
        unfinished = len(self._replies) < len(self._prompts) and not seat.failed
        return replace(seat, status="skipped", error=why_unfinished) if unfinished else seat

    def _opinions(self) -> list[Opinion]:
        return [reply.value for _, reply in sorted(self._replies.items()) if reply.value]
