"""Finds a phase of a `.planning/` project, and reads its plans and their background."""

import re
from pathlib import Path

from msgspec import Struct

from crosscheck.engine.texts import read_text
from crosscheck.errors import invalid_argument, not_found
from crosscheck.reviews.briefing.brief import Background
from crosscheck.reviews.briefing.outline import section
from crosscheck.system.files import confine

PROJECT_LINES, SHORT_PROJECT_LINES = 80, 40

_NUMBER = r"(\d{1,6})([A-Za-z]?(?:\.\d+)*)"
_FOLDER = re.compile(rf"(?:[A-Za-z][A-Za-z0-9_]*-)?{_NUMBER}(?:-.*)?")
_ROADMAP_TITLE = re.compile(rf"\W*Phase\s+(?:[A-Za-z][A-Za-z0-9_]*-)?{_NUMBER}(?![\w]|\.\d)", re.IGNORECASE)


class Phase(Struct, frozen=True):
    number: str
    """As people say it: `3`, `2.1`, `12A`."""
    padded: str
    """As file names have it: `03`, `02.1`, `12A`."""
    root: Path
    planning: Path
    folder: Path
    plans: list[Path]

    @property
    def reviews_file(self) -> Path:
        return self.folder / f"{self.padded}-REVIEWS.md"


def find_phase(start: Path, root: Path | None, number: str, workstream: str | None) -> Phase:
    project = _project(start, root)
    planning = project / ".planning" if workstream is None else _workstream(project, workstream)
    wanted = re.fullmatch(_NUMBER, number.strip())
    if wanted is None:
        raise invalid_argument(f"{number!r} is not a phase number.", "Write it as 3, 2.1 or 12A.")
    folders = [each for each in sorted((planning / "phases").glob("*/")) if _FOLDER.fullmatch(each.name)]
    matching = [each for each in folders if _padded(_FOLDER.fullmatch(each.name)) == _padded(wanted)]
    if len(matching) != 1:
        listed = ", ".join(each.name for each in matching or folders) or "none"
        problem = "More than one folder is" if matching else "There is no"
        raise not_found(f"{problem} phase {number} in {planning}.", f"The phases are: {listed}.")
    folder = confine(project, str(matching[0]))
    plans = [
        confine(project, str(path)) for path in sorted(folder.glob("*PLAN.md")) if re.search(r"(^|-)PLAN", path.name)
    ]
    if not plans:
        raise not_found(f"{folder} has no *-PLAN.md file.", "Plan the phase first.")
    return Phase(f"{int(wanted[1])}{wanted[2].upper()}", _padded(wanted), project, planning, folder, plans)


def background(phase: Phase) -> list[Background]:
    project = _read(phase, "PROJECT.md").split("\n")
    short = "\n".join(project[:SHORT_PROJECT_LINES])
    sections = [
        Background(
            name="project",
            introduction="The beginning of PROJECT.md:",
            text="\n".join(project[:PROJECT_LINES]),
            trim_order=4 if len(project) > SHORT_PROJECT_LINES else None,
            shorter=short,
        ),
        Background(name="roadmap", introduction="What ROADMAP.md says of this phase:", text=_roadmap_section(phase)),
        Background(
            name="context", introduction="Decisions already made:", text=_beside(phase, "CONTEXT"), trim_order=1
        ),
        Background(name="research", introduction="Research for it:", text=_beside(phase, "RESEARCH"), trim_order=2),
        Background(
            name="requirements",
            introduction="REQUIREMENTS.md, of which the roadmap gives this phase some:",
            text=_read(phase, "REQUIREMENTS.md"),
            trim_order=3,
        ),
    ]
    return [each for each in sections if each.text.strip()]


def _project(start: Path, root: Path | None) -> Path:
    """The nearest folder with a `.planning/`, which need not be in git."""
    inside = start if root is None or start.is_relative_to(root) else root
    for folder in (inside, *inside.parents):
        if (folder / ".planning").is_dir():
            return folder
        if folder == root:
            break
    raise not_found(f"There is no .planning/ folder in {root or start}.", "For a single plan, use --plan-file.")


def _workstream(project: Path, name: str) -> Path:
    known = {folder.name: folder for folder in sorted((project / ".planning/workstreams").glob("*/"))}
    if name not in known:
        hint = f"The workstreams are: {', '.join(known) or 'none'}."
        raise not_found(f"There is no workstream {name!r}.", hint)
    return known[name]


def _padded(number: re.Match[str] | None) -> str:
    return f"{int(number[1]):02}{number[2].upper()}" if number else ""


def background_files(phase: Phase) -> list[Path]:
    shared = (_find(phase, name) for name in ("PROJECT.md", "ROADMAP.md", "REQUIREMENTS.md"))
    found = [*filter(None, shared), *_own(phase, "CONTEXT"), *_own(phase, "RESEARCH")]
    return [path for path in found if read_text(path).strip()]


def _find(phase: Phase, name: str) -> Path | None:
    """A workstream may share a file with the whole project."""
    places = (phase.planning / name, phase.root / ".planning" / name)
    return next((confine(phase.root, str(path)) for path in places if path.is_file()), None)


def _own(phase: Phase, kind: str) -> list[Path]:
    return [confine(phase.root, str(path)) for path in sorted(phase.folder.glob(f"*{kind}.md"))]


def _read(phase: Phase, name: str) -> str:
    path = _find(phase, name)
    return read_text(path).strip() if path else ""


def _beside(phase: Phase, kind: str) -> str:
    return "\n\n".join(f"### {path.name}\n{text}" for path in _own(phase, kind) if (text := read_text(path).strip()))


def _roadmap_section(phase: Phase) -> str:
    own = section(_read(phase, "ROADMAP.md"), lambda title: _padded(_ROADMAP_TITLE.match(title)) == phase.padded)
    return "\n".join(own).rstrip()
