"""Makes one thing from start to finish: ingest, scope, build, review and audit, perhaps build again, and write."""

import os
import time
from typing import Unpack

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from crosscheck.engine import session
from crosscheck.engine.operation import operation
from crosscheck.engine.run import Run
from crosscheck.engine.wording import paragraphs, shortened
from crosscheck.errors import CrosscheckError, as_crosscheck_error, invalid_argument
from crosscheck.settings.model import provider_of
from crosscheck.tools.building.arguments import CheapMode
from crosscheck.tools.building.creating.appraisal import Appraisal
from crosscheck.tools.building.creating.arguments import CreateArgs, Instruction
from crosscheck.tools.building.creating.creation import Creation
from crosscheck.tools.building.creating.documents import ingest
from crosscheck.tools.building.creating.stages import Crew, Stages, seat_crew
from crosscheck.tools.building.creating.writing import require_writable, write
from crosscheck.tools.building.orchestrating.orchestrate import Orchestration
from crosscheck.tools.checking.auditing.audit import require_distinct_ids
from crosscheck.tools.deliberation.confer import Conference
from crosscheck.tools.targets.target import Target
from crosscheck.tools.targets.unwrapping import deliverable_in, without_tags

_SUMMARY_CHARACTERS = 400


@operation("destroys")
async def create(
    run: Run, instruction: Instruction, *, cheap_mode: CheapMode = False, **asked: Unpack[CreateArgs]
) -> Creation:
    """Scope, build, review and audit a document or a file."""
    return await _create(run, instruction, asked, cheap=cheap_mode)


@operation("destroys")
async def create_cheap(
    run: Run, instruction: Instruction, *, cheap_mode: CheapMode = True, **asked: Unpack[CreateArgs]
) -> Creation:
    """Create with cheaper models and no second attempt."""
    return await _create(run, instruction, asked, cheap=cheap_mode)


async def _create(run: Run, instruction: str, asked: CreateArgs, *, cheap: bool) -> Creation:
    run.session_id = run.session_id or f"create-{int(time.time())}-{os.urandom(4).hex()}"
    require_distinct_ids(asked["audit_rubric"] or ())
    target = Target.read(run, asked["target_path"]) if asked["target_path"] else None
    if asked["overwrite"] and target is None:
        raise invalid_argument("overwrite needs a target_path.", "Name the file to replace.")
    request = _request(instruction, asked["constraints"], target)
    if asked["untrusted_input"]:
        run.canary.watch(request)
    crew = await seat_crew(run, asked, cheap=cheap)
    documents, material = await ingest(run, asked["documents"] or (), crew.everyone)
    if target and not (asked["dry_run"] or asked["plan_only"]):
        require_writable(run, target, documents, overwrite=asked["overwrite"])

    names = [each.name for each in crew.panel]
    begun = Creation("error", instruction, run.session_id, names, crew.lead.name, cheap, documents_ingested=documents)
    making = _Making(run, Stages(run, asked, crew, request, material), crew, target, begun)
    try:
        await making.make()
    except CrosscheckError as error:
        if making.result.final:  # a limit was reached, and the draft has been paid for
            work = msgspec.to_builtins(replace(making.result, status="error"))
            error.details |= {name: value for name, value in work.items() if value}
        raise
    result = making.result
    if result.review and result.review.verdict != "approve":
        run.warn(f"The review's verdict is {result.review.verdict}. {result.review.summary}")
    return _written(run, result, target, dry_run=asked["dry_run"]) if target else result


def _request(instruction: str, constraints: str | None, target: Target | None) -> str:
    where = f"The result is the whole content of the file {target.name}." if target else None
    return paragraphs(instruction, constraints and f"Constraints:\n{constraints}", where)


class _Making(Struct):
    """Holds the result so far."""

    run: Run
    stages: Stages
    crew: Crew
    target: Target | None
    result: Creation

    async def make(self) -> None:
        scope = await self.stages.scope()
        opening = next(each.response for each in scope.answers if each.response).partition("\n\n")[0]
        summary = shortened(" ".join(opening.split()), _SUMMARY_CHARACTERS)
        self.result = replace(self.result, scope=scope, scope_summary=summary)
        built = await self.stages.build(scope)
        if built.plan_only:
            self.result = replace(self.result, status="plan_only", dag=built.dag, plan_only_estimate=built)
            return
        draft, flaw = self._draft(built)
        if flaw:
            self.run.warn(f"The build {flaw}, so it was not reviewed or audited.")
            self.result = replace(self.result, final=draft, dag=built.dag, nodes=built.nodes, missing=built.missing)
            return
        appraisal = await self._appraise(built, draft)
        if appraisal.verdict == "audit_failed" and not self.result.cheap_mode:
            await self._try_again(scope, appraisal)

    async def _try_again(self, scope: Conference, appraisal: Appraisal) -> None:
        self.run.tell("The audit failed, so it is being built once more with the objections.")
        self.result = replace(self.result, attempts=2)
        built = await self.stages.rebuild(scope, self.result.final, appraisal)
        draft, flaw = self._draft(built) if built else ("", "gave nothing")
        if built is None or flaw:
            self.run.warn(f"The second build {flaw}, so this is the first draft.")
            await self._deliver(self.result.final)
        elif (await self._appraise(built, draft)).verdict == "audit_failed":
            self.result = replace(self.result, status="audit_failed_after_retry")

    def _draft(self, built: Orchestration) -> tuple[str, str | None]:
        """The text, and why it is not worth checking."""
        if built.partial:
            gaps = [f"{each.id}: {each.error}" for each in built.nodes if each.error] or [built.synth_error or ""]
            return without_tags(built.final), f"is partial ({'; '.join(gaps)})"
        draft = deliverable_in(built.final, self.target.name if self.target else None)
        if draft is None:
            return built.final, "is not plainly one file (`fresh` asks again)"
        return draft, None if draft else "is empty"

    async def _appraise(self, built: Orchestration, draft: str) -> Appraisal:
        self.result = replace(self.result, final=draft, dag=built.dag, nodes=built.nodes, review=None, audit=None)
        await self._deliver(draft)
        appraisal = await self.stages.appraise(draft, self._authors())
        self.result = replace(self.result, status=appraisal.verdict, review=appraisal.review, audit=appraisal.audit)
        return appraisal

    async def _deliver(self, draft: str) -> None:
        wrote = set(map(provider_of, self._authors()))
        await session.deliver(self.run, draft, (each for each in self.crew.everyone if each.backend.name in wrote))

    def _authors(self) -> list[str]:
        return [self.crew.lead.name, *(each.provider for each in self.result.nodes)]


def _written(run: Run, result: Creation, target: Target, *, dry_run: bool) -> Creation:
    if result.status != "success":
        why = f"The status is {result.status}."
    elif result.outcome != "ok":
        why = "A document could not be read."
    elif dry_run or run.tripped:
        why = "This is a dry run." if dry_run else "A limit was reached."
    else:
        try:
            return replace(result, artifacts=[write(run, target, result.final)])
        except (CrosscheckError, OSError) as error:
            why, result = str(as_crosscheck_error(error)), replace(result, status="error")
    run.warn(f"{target.name} was not written. {why}")
    return result
