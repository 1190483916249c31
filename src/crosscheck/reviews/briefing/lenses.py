"""Points of view that are added to a review: built-in ones, folders with a SKILL.md, and the project's guidelines."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec import Struct

from crosscheck.engine.texts import decode_text
from crosscheck.errors import invalid_argument, too_large
from crosscheck.reviews.briefing.outline import frontmatter, section
from crosscheck.reviews.instructions import instructions

GUIDELINE_FILES = ("REVIEW.md", "AGENTS.md")
MAX_CHARACTERS = 40_000

_OF_REVIEWS = re.compile(
    r"[\W\d]*(?:(?:code|pr|pull request) )?reviews?(?: guidelines| rules| checklist)?\W*", re.IGNORECASE
)


class Lens(Struct, frozen=True):
    name: str
    text: str


def built_in(names: Iterable[str]) -> list[Lens]:
    return [Lens(name, instructions(f"lens-{name}")) for name in dict.fromkeys(names)]


def skill_file(folder: Path) -> Path:
    return folder if folder.name == "SKILL.md" else folder / "SKILL.md"


def skill(path: Path, content: bytes) -> Lens:
    text = decode_text(str(path), content)
    head = frontmatter(text)
    named = re.search(r"(?m)^name:[ \t]*(.*?)(?: #.*)?$", head)
    name = re.sub(r"[^\w.]+", "-", (named[1] if named else path.parent.name).lower()).strip("-")[:60]
    return _checked(str(path), Lens(name or "skill", text[len(head) :].strip()))


def guidelines(files: Mapping[str, bytes]) -> list[Lens]:
    """All of REVIEW.md, and of AGENTS.md only the section on reviews: the rest is orders for another kind of agent."""
    agents = files.get("AGENTS.md", b"").decode("utf-8-sig", "replace").splitlines()
    of_reviews = section("\n".join(agents), _OF_REVIEWS.fullmatch)[1:]
    texts = [decode_text("REVIEW.md", files.get("REVIEW.md", b"")), "\n".join(of_reviews)]
    text = "\n\n".join(filter(None, map(str.strip, texts)))
    return (
        [_checked(" and ".join(name for name in GUIDELINE_FILES if name in files), Lens("guidelines", text))]
        if text
        else []
    )


def _checked(source: str, lens: Lens) -> Lens:
    if len(lens.text) > MAX_CHARACTERS:
        message = f"The lens in {source} is longer than {MAX_CHARACTERS:,} characters."
        raise too_large(message, "Shorten it to what reviewers need.")
    if not lens.text:
        raise invalid_argument(f"{source} is empty.", "Say in it what to look for.")
    return lens
