"""Copies the skills into a host's folder. Each copy ends with its own digest, which shows whether it was edited."""

import contextlib
import hashlib
from collections.abc import Iterator
from pathlib import Path

from crosscheck.cli.installing.outcome import Step
from crosscheck.system.files import rewrite

_STAMP = "\n<!-- crosscheck install "


def shipped(folder: Path) -> Iterator[tuple[Path, str]]:
    """Where each skill goes, and its text. A wheel has them beside this file; an editable install, in the checkout."""
    in_wheel = Path(__file__).with_name("bundled")
    source = in_wheel if in_wheel.is_dir() else Path(__file__).parents[4] / "skills"
    for skill in sorted(source.iterdir()):
        if skill.is_dir():
            yield folder / skill.name / "SKILL.md", (skill / "SKILL.md").read_text(encoding="utf-8")


def add(path: Path, text: str, *, force: bool) -> Step:
    present = _read(path)
    if present in (text, _stamped(text)):
        return Step("skill", str(path), "unchanged")
    if present is not None and not force and not _is_as_written(present):
        return Step("skill", str(path), "kept", "It has text that crosscheck did not write. --force replaces it.")
    rewrite(path, _stamped(text).encode())
    return Step("skill", str(path), "added" if present is None else "updated")


def remove(path: Path, *, force: bool) -> Step:
    present = _read(path)
    if present is None:
        return Step("skill", str(path), "absent")
    if not force and not _is_as_written(present):
        return Step("skill", str(path), "kept", "It has text that crosscheck did not write. --force removes it.")
    path.unlink()
    with contextlib.suppress(OSError):  # the user has put more there
        path.parent.rmdir()
    return Step("skill", str(path), "removed")


def _read(path: Path) -> str | None:
    return path.read_text(encoding="utf-8-sig", errors="replace") if path.exists() else None


def _stamped(text: str) -> str:
    return f"{text}{_STAMP}{hashlib.sha256(text.encode()).hexdigest()[:12]} -->\n"


def _is_as_written(present: str) -> bool:
    return present == _stamped(present.rpartition(_STAMP)[0])
