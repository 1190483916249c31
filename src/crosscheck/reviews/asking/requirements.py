"""How far a change meets each requirement of its plan, by the reviewers' assessments and what could be checked."""

import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence

from msgspec import Struct

from crosscheck.backends.panelist import Panelist
from crosscheck.reviews.asking.opinion import RawAssessment, requirement_meant
from crosscheck.reviews.finding import Claim, Group, Report, Severity, Verification
from crosscheck.reviews.result import Assessment, Requirement
from crosscheck.reviews.result import RequirementStatus as Status
from crosscheck.reviews.subjects.ground import Grounder
from crosscheck.reviews.subjects.source_file import SourceFile

_UNMET = {
    Status.MISSING: (Severity.HIGH, "is missing"),
    Status.DEVIATED: (Severity.MEDIUM, "was done differently"),
    Status.PARTIAL: (Severity.MEDIUM, "is only partly met"),
}
# A part of a change knows only itself: what one part shows outranks what another could not find.
_AMONG_PARTS = (Status.DEVIATED, Status.IMPLEMENTED, Status.PARTIAL, Status.MISSING, Status.NOT_VERIFIABLE)


class PlanItem(Struct):
    id: str
    text: str
    line: int


class Plan(Struct, frozen=True):
    file: SourceFile
    items: list[PlanItem]


def assess(plan: Plan, reviewer: str, answers: Sequence[RawAssessment], grounder: Grounder) -> dict[str, Assessment]:
    """One reviewer's view of each requirement that it answered for."""
    by_id: dict[str, list[Assessment]] = {}
    for answer in answers:
        if id_ := requirement_meant(answer.id, [item.id for item in plan.items]):
            by_id.setdefault(id_, []).append(_checked(plan, reviewer, answer, grounder))
    return {id_: min(found, key=lambda each: _AMONG_PARTS.index(each.status)) for id_, found in by_id.items()}


def tally(plan: Plan, views: Sequence[Mapping[str, Assessment]]) -> list[Requirement]:
    """The commonest status among those who could tell; of equals, the worst."""
    requirements = []
    for item in plan.items:
        assessments = [view[item.id] for view in views if item.id in view]
        counts = Counter[Status](each.status for each in assessments if each.status is not Status.NOT_VERIFIABLE)
        status = max(Status, key=counts.__getitem__) if counts else Status.NOT_VERIFIABLE
        evidence = next(
            (each.evidence for each in assessments if each.status is status), "No reviewer answered for it."
        )
        requirements.append(Requirement(item.id, item.text, status, evidence, assessments))
    return requirements


def unmet(
    plan: Plan, requirements: Sequence[Requirement], panel: Sequence[Panelist], counts: Counter[str]
) -> list[Group]:
    """A finding for each requirement that is not met. `counts` has how many reports each reviewer has made so far."""
    by_name = {panelist.name: panelist for panelist in panel}
    groups = []
    for item, requirement in zip(plan.items, requirements, strict=True):
        if requirement.status not in _UNMET:
            continue
        reports = []
        for each in sorted(requirement.assessments, key=lambda each: each.status is not requirement.status):
            if each.status in _UNMET:
                reports.append(
                    _report(plan, item, requirement.status, each, by_name[each.reviewer], counts[each.reviewer])
                )
                counts[each.reviewer] += 1
        met_by = [each.reviewer for each in requirement.assessments if each.status is Status.IMPLEMENTED]
        groups.append(
            Group(tuple(reports), contradiction=f"{', '.join(met_by)} found it implemented." if met_by else None)
        )
    return groups


def _checked(plan: Plan, reviewer: str, answer: RawAssessment, grounder: Grounder) -> Assessment:
    status, evidence, quote = answer.status, (answer.evidence or "").strip(), answer.quote or ""
    named = grounder.subject.file(answer.file)
    file = None if named is None or named.path == plan.file.path else named  # the plan saying so is no evidence
    rows = file and grounder.locate(file, quote, answer.line, removed=False)
    rows = rows or (file and grounder.locate(file, quote, answer.line))  # a requirement may be to remove something
    if file and rows:
        return Assessment(reviewer, status, evidence, file.path, file.numbers[rows.start], quote, Verification.GROUNDED)
    if status is Status.IMPLEMENTED:
        status, evidence = Status.NOT_VERIFIABLE, f"Called implemented, with no quote that is in the code. {evidence}"
    return Assessment(reviewer, status, evidence.strip())


def _report(
    plan: Plan, item: PlanItem, status: Status, assessment: Assessment, panelist: Panelist, index: int
) -> Report:
    severity, verb = _UNMET[status]
    where = f" See {assessment.file}:{assessment.line}." if assessment.file else ""
    claim = Claim(
        title=f"Requirement {item.id} {verb}: {textwrap.shorten(item.text, 100, placeholder='…')}",
        severity=severity,
        category="plan-compliance",
        file=plan.file.path,
        line=item.line,
        quote=plan.file.lines[item.line - 1],
        explanation=assessment.evidence + where,
        recommendation="Build it as the plan says, or change the plan.",
    )
    return Report(
        claim=claim,
        reviewer=panelist.name,
        index=index,
        voice=panelist.voice,
        vendor=panelist.vendor,
        verification=Verification.GROUNDED,
        code=plan.file.code(range(item.line - 1, item.line)),
        requirement=item.text,
    )
