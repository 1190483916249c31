"""The headings and prose of a Markdown document, told from its code blocks and comments."""

import re
from collections.abc import Callable, Iterator

from msgspec import Struct

_HASHES = re.compile(r" {0,3}(#{1,6})\s+(.*)")
_UNDERLINE = re.compile(r"(={3,}|-{3,})\s*")
_CODE_FENCE = re.compile(r"\s*(?:(?:[-*+]|\d{1,3}[.)]) +)?(`{3,}+(?!.*`)|~{3,})")
_FRONTMATTER = re.compile(r"---[ \t]*\n.*?\n---[ \t]*(?:\n|\Z)", re.DOTALL)


class Heading(Struct, frozen=True):
    level: int
    title: str


def frontmatter(text: str) -> str:
    return found[0] if (found := _FRONTMATTER.match(text)) else ""


def prose_lines(text: str) -> Iterator[tuple[int, str, Heading | None]]:
    """Each line outside code blocks and comments, after its index."""
    lines, fence, in_comment = [*text.split("\n"), ""], "", False
    for index, line in enumerate(lines[:-1]):
        bare = line.strip()
        if fence:
            fence = "" if bare.startswith(fence) and not bare.strip(fence) else fence
        elif in_comment or bare.startswith("<!--"):
            in_comment = "-->" not in bare
        elif opening := _CODE_FENCE.match(line):
            fence = opening[1]
        else:
            yield index, line, _heading(lines[index - 1], line, lines[index + 1])


def section(text: str, is_its_title: Callable[[str], object]) -> list[str]:
    """The lines from the first such heading to the next one that is as high."""
    lines = text.split("\n")
    headings = ((index, heading) for index, _, heading in prose_lines(text) if heading)
    for start, own in headings:
        if is_its_title(own.title):
            return lines[start : next((index for index, heading in headings if heading.level <= own.level), None)]
    return []


def _heading(before: str, line: str, after: str) -> Heading | None:
    if hashes := _HASHES.match(line):
        return Heading(len(hashes[1]), " ".join(hashes[2].split()).rstrip("# "))
    if _UNDERLINE.fullmatch(after) and not before.strip() and re.match(r"(?!\d+[.)] .*[.;]$)\w", line):
        return Heading(1 if after.startswith("=") else 2, line.strip())
    return None
