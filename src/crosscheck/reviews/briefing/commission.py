"""Turns what the caller asked for into a subject and a brief. That is what a kind of review is.

What only some kinds need is imported when it is needed, so that a plain review does not wait for it.
"""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from crosscheck.engine import texts
from crosscheck.engine.run import Run
from crosscheck.errors import invalid_argument
from crosscheck.reviews.asking.requirements import Plan
from crosscheck.reviews.briefing import lenses
from crosscheck.reviews.briefing.brief import Background, Brief, Kind
from crosscheck.reviews.subjects import opening
from crosscheck.reviews.subjects.opening import Opened
from crosscheck.reviews.subjects.scope import Scope
from crosscheck.reviews.subjects.source_file import SourceFile
from crosscheck.settings import config_files, layers
from crosscheck.system.files import confine

if TYPE_CHECKING:
    from crosscheck.reviews.briefing.phase import Phase

_OWN_LENSES = {"plan": ["architecture-review"], "tests": ["testing-philosophy"]}


class Asked(Struct, frozen=True, kw_only=True):
    kind: Kind
    scope: Scope
    paths: Sequence[str]
    plan_file: str | None
    phase: str | None
    workstream: str | None
    snippet: str | None
    intent: str | None
    lenses: Sequence[str]
    skill_paths: Sequence[str]
    extra_instructions: str | None


class Commission(Struct, frozen=True):
    opened: Opened
    brief: Brief
    plan: Plan | None = None
    """Set when code is reviewed against it."""
    plan_digest: str | None = None
    phase: "Phase | None" = None


async def commission(run: Run, asked: Asked) -> Commission:
    _refuse_mixtures(asked)
    skills = {
        path: opening.repository_path(run, path) for path in (lenses.skill_file(run.path(p)) for p in asked.skill_paths)
    }
    rule_files = [*lenses.GUIDELINE_FILES, *filter(None, skills.values())]
    if asked.snippet is not None:
        made = await _of_snippet(run, asked, asked.snippet, rule_files)
    elif asked.kind == "plan":
        made = await _of_plans(run, asked, rule_files)
    else:
        made = await _of_change(run, asked, rule_files)
    if asked.plan_file and asked.kind != "plan":
        made = _against_plan(made, opening.document(run, run.path(asked.plan_file), "plan"))
    named = [*_OWN_LENSES.get(asked.kind, []), *(["plan-compliance"] if made.plan else []), *asked.lenses]
    chosen = [
        *lenses.built_in([*named, *run.settings.review.lenses]),
        *(_skill(run, path, name, made.opened) for path, name in skills.items()),
        *lenses.guidelines(made.opened.rules),
    ]
    intent = Background(name="intent", introduction="What the author says it is for:", text=asked.intent or "")
    brief = replace(
        made.brief,
        lenses=[replace(lens, text=run.withhold(lens.text)) for lens in chosen],
        extra_instructions=asked.extra_instructions,
        background=[
            replace(each, text=run.withhold(each.text), shorter=each.shorter and run.withhold(each.shorter))
            for each in (intent, *made.brief.background)
            if each.text
        ],
    )
    return replace(made, brief=brief)


def _refuse_mixtures(asked: Asked) -> None:
    plans = asked.kind == "plan"
    subjects = {
        "a scope or a path": not asked.scope.is_default or bool(asked.paths),
        "--phase": asked.phase is not None,
        "--snippet": asked.snippet is not None,
        "--plan-file": plans and asked.plan_file is not None,
    }
    given = [name for name, is_given in subjects.items() if is_given]
    if len(given) > 1:
        raise invalid_argument(f"A review has one subject, and this has {' and '.join(given)}.", "Give only one.")
    if plans and given in ([], ["a scope or a path"]):
        raise invalid_argument(
            "A plan review needs --plan-file, --phase or --snippet.",
            "To review a change against a plan, use `review code --plan-file`.",
        )
    if asked.phase is not None and not plans:
        raise invalid_argument(f"--phase reviews plans, not {asked.kind}.", "Leave the kind out.")
    if asked.workstream is not None and asked.phase is None:
        raise invalid_argument("--ws says where to find a phase.", "Add --phase.")


async def _of_change(run: Run, asked: Asked, rule_files: list[str]) -> Commission:
    opened = await opening.open_change(run, asked.scope, asked.paths, rule_files)
    if asked.kind != "tests":
        return Commission(opened, Brief(kind=asked.kind))
    from crosscheck.reviews.briefing.citations import existing_tests

    return Commission(opened, Brief(kind=asked.kind, background=await existing_tests(opened.subject)))


async def _of_snippet(run: Run, asked: Asked, snippet: str, rule_files: list[str]) -> Commission:
    from crosscheck.reviews.briefing.citations import cited

    if not snippet.strip():
        raise invalid_argument("The snippet is empty.", "Give the text to review.")
    file = SourceFile.from_content("snippet", "pasted text", " ", snippet.encode())
    opened = replace(await opening.open_checkout(run, [file], rule_files), series=None)
    citations = await cited(opened.subject) if asked.kind == "plan" else []
    return Commission(opened, Brief(kind=asked.kind, noun="snippet", background=citations))


async def _of_plans(run: Run, asked: Asked, rule_files: list[str]) -> Commission:
    from crosscheck.reviews.briefing.citations import cited
    from crosscheck.reviews.briefing.phase import background, background_files, find_phase

    phase = None
    if asked.phase is not None:
        start = run.runtime.folder(run.options.get("repo"))
        phase = find_phase(start, run.root, asked.phase, asked.workstream)
        run.use_project_files(_project_files(run, phase))
    plans = [
        opening.document(run, path, "plan") for path in (phase.plans if phase else [run.path(asked.plan_file or "")])
    ]
    opened = await opening.open_checkout(run, plans, rule_files)
    if phase:
        opened = replace(opened, target=f"phase {phase.number}", series=opened.series and (str(phase.folder),))
        for path in background_files(phase):  # a gap in the plans is often best shown by what it leaves unmet
            opened.subject.add_reference(opening.document(run, path, "background"))
    sections = [*(background(phase) if phase else []), *await cited(opened.subject)]
    return Commission(opened, Brief(kind="plan", noun="plan", background=sections), None, _digest(plans), phase)


def _project_files(run: Run, phase: "Phase") -> dict[str, bytes]:
    """A workstream's config.json goes on top of the project's."""
    top = run.root or phase.root
    files = layers.read_project_files(top)
    for path in (phase.root / layers.PLANNING_FILE, phase.planning / "config.json"):
        if path.is_file():
            files[path.relative_to(top).as_posix()] = config_files.read_config_file(confine(top, str(path)))
    return files


def _against_plan(made: Commission, document: SourceFile) -> Commission:
    from crosscheck.reviews.briefing.plan_items import plan_items

    file = made.opened.subject.add_reference(document)
    text = "\n".join(file.lines)
    introduction = "The plan that this is meant to carry out:"
    sections = [*made.brief.background, Background(name="plan", introduction=introduction, text=text, trim_order=6)]
    plan = Plan(file, plan_items(file.path, text)) if made.brief.kind == "code" else None
    if plan:
        listed = "\n".join(f"{item.id}: {item.text}" for item in plan.items)
        sections.append(Background(name="requirements", introduction="Its requirements:", text=listed))
    brief = replace(
        made.brief, background=sections, requirement_ids=tuple(item.id for item in plan.items) if plan else ()
    )
    return replace(made, brief=brief, plan=plan, plan_digest=_digest([document]))


def _skill(run: Run, path: Path, in_repository: str | None, opened: Opened) -> lenses.Lens:
    if in_repository in opened.rules:
        return lenses.skill(path, opened.rules[in_repository or ""])
    if opened.subject.span.head and in_repository in opened.subject.files:
        raise invalid_argument(
            f"{in_repository} is added by the very change that it would review.",
            "Merge it first, or use a copy elsewhere.",
        )
    return lenses.skill(path, texts.read_bytes(run.path(str(path))))


def _digest(plans: Sequence[SourceFile]) -> str:
    """Of the text, so that it is the same however the lines end."""
    return (
        "sha256:" + hashlib.sha256("".join(f"{line}\n" for plan in plans for line in plan.lines).encode()).hexdigest()
    )
