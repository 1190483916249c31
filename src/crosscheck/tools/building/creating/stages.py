"""The stages of `create`. Each is another operation, run within the same call."""

from collections.abc import Awaitable, Sequence
from typing import TypeVar

from msgspec import Struct

from crosscheck.backends.panelist import Panelist
from crosscheck.engine import tiers
from crosscheck.engine.answer import failures_of
from crosscheck.engine.fan_out import both
from crosscheck.engine.panel import strongest_first
from crosscheck.engine.prompting import fence, prompts_beside
from crosscheck.engine.result import ModelResult
from crosscheck.engine.run import Run
from crosscheck.engine.seating import seat_moderator, seat_panel
from crosscheck.engine.wording import paragraphs
from crosscheck.errors import CrosscheckError, ErrorCode
from crosscheck.reviews.result import Review
from crosscheck.tools.building.creating.appraisal import Appraisal, audit_verdict
from crosscheck.tools.building.creating.arguments import CreateArgs
from crosscheck.tools.building.orchestrating.orchestrate import Orchestration, orchestrate
from crosscheck.tools.checking.auditing.audit import Audit, audit
from crosscheck.tools.checking.auditing.grading import PASS_MARK
from crosscheck.tools.deliberation.confer import Conference, confer
from crosscheck.tools.reviewing.review import review

R = TypeVar("R", bound=ModelResult)

_instructions = prompts_beside(__file__)
_INTENT_CHARACTERS = 20_000


class Crew(Struct, frozen=True):
    panel: list[Panelist]
    lead: Panelist
    held_back: list[str]
    """Providers that build nothing, so that someone independent is left to audit."""
    thrifty: Panelist | None
    """In cheap mode, who scopes and reviews in place of the whole panel."""

    @property
    def everyone(self) -> list[Panelist]:
        return [*self.panel, self.lead, *filter(None, [self.thrifty])]


async def seat_crew(run: Run, asked: CreateArgs, *, cheap: bool) -> Crew:
    panel = await seat_panel(run)
    lead = await seat_moderator(run, panel, asked["moderator"])
    can_spare = len({each.vendor for each in panel}) > 1 and not asked["skip_audit"]
    spare = next(each.vendor for each in strongest_first(run, panel) if each.vendor != lead.vendor) if can_spare else ""
    held_back = [name for name, backend in run.backends.items() if (backend.traits.vendor or name) == spare]
    return Crew(panel, lead, held_back, await tiers.cheapest(run, "med", panel, asked_for=True) if cheap else None)


class Stages:
    def __init__(self, run: Run, asked: CreateArgs, crew: Crew, request: str, documents: str) -> None:
        self._run = run
        self._asked = asked
        self._crew = crew
        self._request = request
        self._documents = documents
        self._advisers = [crew.thrifty.name] if crew.thrifty else asked["providers"]

    async def scope(self) -> Conference:
        question = f"{self._request}\n\n{_instructions('scope')}"
        asking = confer.within(self._run, question, context=self._documents, providers=self._advisers)
        scope = await self._heeded(asking)
        for failure in failures_of(scope.answers):
            self._run.warn(f"The scope was settled without {failure}")
        return scope

    async def build(self, scope: Conference, feedback: Sequence[str] = ()) -> Orchestration:
        notes = (fence("SCOPE", each.response) for each in scope.answers if each.response)
        orders = ["build", "rebuild"] if feedback else ["build"]
        building = orchestrate.within(
            self._run,
            "\n\n".join([self._request, _instructions(*orders)]),
            context=paragraphs(self._documents, *notes, *feedback),
            moderator=self._asked["moderator"],
            cheap_mode=self._crew.thrifty is not None,
            fail_fast=self._asked["fail_fast"],
            max_parallel=self._asked["max_parallel"],
            plan_only=self._asked["plan_only"],
            exclude=[*(self._asked["exclude"] or ()), *self._crew.held_back],
        )
        return await self._heeded(building)

    async def rebuild(self, scope: Conference, draft: str, appraisal: Appraisal) -> Orchestration | None:
        feedback = fence("DRAFT", draft), fence("OBJECTIONS", appraisal.objections)
        return await self._unless_failed("second build", self.build(scope, feedback))

    async def appraise(self, draft: str, authors: Sequence[str]) -> Appraisal:
        reviewed, audited = await both(self._review(draft), self._audit(draft, authors))
        threshold = PASS_MARK if self._asked["audit_threshold"] is None else self._asked["audit_threshold"]
        verdict = "success" if self._asked["skip_audit"] else audit_verdict(audited, threshold)
        is_reviewed = self._asked["skip_review"] or (reviewed and reviewed.outcome == "ok")
        return Appraisal(
            "audit_inconclusive" if verdict == "success" and not is_reviewed else verdict, reviewed, audited
        )

    async def _review(self, draft: str) -> Review | None:
        if self._asked["skip_review"]:
            return None
        intent = self._run.mask(self._request)  # first, since half of a secret is not recognised
        if len(intent) > _INTENT_CHARACTERS:
            self._run.warn(f"The review saw only the first {_INTENT_CHARACTERS:,} characters of the request.")
        reviewing = review.within(
            self._run,
            snippet=draft,
            intent=intent[:_INTENT_CHARACTERS],
            extra_instructions=_instructions("review"),
            providers=self._advisers,
            judge=self._crew.thrifty.name if self._crew.thrifty else self._asked["moderator"],
        )
        return await self._unless_failed("review", self._heeded(reviewing))

    async def _audit(self, draft: str, authors: Sequence[str]) -> Audit | None:
        if self._asked["skip_audit"]:
            return None
        auditing = audit.within(
            self._run,
            draft,
            rubric=self._asked["audit_rubric"],
            constraints=paragraphs(self._request, self._documents),
            producing_panelists=list(authors),
            cheap_mode=self._crew.thrifty is not None,
        )
        return await self._unless_failed("audit", self._heeded(auditing))

    async def _heeded(self, stage: Awaitable[R]) -> R:
        result = await stage
        for warning in result.warnings:
            self._run.warn(warning)
        return result

    async def _unless_failed(self, name: str, stage: Awaitable[R]) -> R | None:
        """For a stage that comes after a draft has been paid for."""
        try:
            return await stage
        except CrosscheckError as error:
            if error.code is ErrorCode.CIRCUIT_BREAKER_TRIPPED:
                raise
            self._run.warn(f"The {name} failed. {error}")
            return None
