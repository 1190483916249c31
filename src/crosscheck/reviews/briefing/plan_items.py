"""Finds a plan's requirements. Numbering them here means that every reviewer answers about the same ones."""

import re

from msgspec import Struct

from crosscheck.engine.arguments import invalid_argument
from crosscheck.errors import CrosscheckError, ErrorCode
from crosscheck.reviews.asking.requirements import PlanItem
from crosscheck.reviews.subjects.texts import prose_lines

MAX_REQUIREMENTS = 200

_ITEM = re.compile(r"( {0,3})(?:[-*+•]|\d{1,3}[.)])[ \t]+(?:\[[ xX]\][ \t]*)?(\S.*)")
_OWN_ID = re.compile(r"[*_`\[]*([A-Z]{1,12}[-_]?\d{1,4}(?:\.\d+)*)[*_`\]]*(?:[:.)][*_]*| [-–—])? +(\S.*)")
_WANTED = re.compile(r"requirement|acceptance|criteria|must.haves?|definition of done|done when", re.IGNORECASE)
_UNWANTED = re.compile(
    r"(\d+\W+)?(out.of.scope|non.?goals?|not in scope|background|context|alternatives?( considered)?|open questions"
    r"|risks?|references|future work|notes?)\W*$",
    re.IGNORECASE,
)


def plan_items(name: str, text: str) -> list[PlanItem]:
    """The items under a heading such as "Requirements"; failing that every list item; failing that every paragraph."""
    blocks = _blocks(text)
    listed = [block for block in blocks if block.is_item]
    chosen = (
        [block for block in listed if block.wanted] or [block for block in blocks if block.wanted] or listed or blocks
    )
    if not chosen:
        raise invalid_argument(f"No requirement was found in {name}.", "List them, one item each.")
    if len(chosen) > MAX_REQUIREMENTS:
        message = f"{name} has {len(chosen):,} requirements; the limit is {MAX_REQUIREMENTS}."
        raise CrosscheckError(ErrorCode.TOO_LARGE, message, "Put those for this change under a `Requirements` heading.")
    owns = [_OWN_ID.fullmatch(block.text) for block in chosen]
    ids = [own[1] for own in owns if own]
    if len(set(ids)) == len(chosen):
        return [PlanItem(own[1], own[2], block.line) for own, block in zip(owns, chosen, strict=True) if own]
    return [PlanItem(f"R{number}", block.text, block.line) for number, block in enumerate(chosen, 1)]


class _Block(Struct):
    """A paragraph, or a list item with whatever is nested in it."""

    lines: list[str]
    line: int
    is_item: bool
    indent: int
    wanted: bool

    @property
    def text(self) -> str:
        return " ".join(self.lines)


def _blocks(text: str) -> list[_Block]:
    frontmatter = re.match(r"---\n.*?\n---\n", text, re.DOTALL)
    skipped = frontmatter[0].count("\n") if frontmatter else 0
    blocks: list[_Block] = []
    headings: dict[int, str] = {}
    current: _Block | None = None
    after_blank = False
    for index, line, heading in prose_lines(text):
        if index < skipped or not re.search(r"\w", line):
            after_blank = True
            continue
        if heading:
            headings = {level: title for level, title in headings.items() if level < len(heading[1])}
            headings[len(heading[1])], current = heading[2], None
            continue
        item = _ITEM.match(line)
        indent = len(line) - len(line.lstrip())
        nested = current is not None and current.is_item and indent > current.indent
        if current and (nested or not (item or after_blank or _OWN_ID.match(line))):
            current.lines.append(line.strip())
        elif not any(map(_UNWANTED.match, headings.values())):
            wanted = any(map(_WANTED.search, headings.values()))
            is_item = bool(item or _OWN_ID.match(line))
            current = _Block([item[2].strip() if item else line.strip()], index + 1, is_item, indent, wanted)
            blocks.append(current)
        after_blank = False
    return blocks
