"""Finds a plan's requirements. Numbering them here means that every reviewer answers about the same ones."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from crosscheck.engine.arguments import invalid_argument
from crosscheck.errors import CrosscheckError, ErrorCode
from crosscheck.reviews.asking.requirements import PlanItem
from crosscheck.reviews.subjects.texts import prose_lines

MAX_REQUIREMENTS = 200

_ITEM = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])[ \t]+(?:\[[ xX]\][ \t]*)?(\S.*)")
_OWN_ID = re.compile(r"[*_`\[]*([A-Z]{1,12}[-_]?\d{1,4}(?:\.\d+)*)[*_`\]]*(?:[:.)][*_]*| [-–—])? +(\S.*)")
_STEP = re.compile(r"(step|task|milestone) \d", re.IGNORECASE)
# A line that does a heading's job: in bold, ending in a colon, or an opening tag such as <success_criteria>.
_LABEL = re.compile(r"\s*(?:\*\*([^*]{1,60})\*\*:?|([A-Za-z][\w -]{0,40}):|<([a-z_]+)(?: [^<>]*)?>)\s*")
_ONE_LINE_TAG = re.compile(r"\s*<([a-z_]+)>(.*)</\1>\s*")
_CLOSING_TAG = re.compile(r"\s*</[a-z_]+>\s*")
_LABEL_LEVEL = 7
_WANTED = re.compile(r"requirement|acceptance|criteria|must.haves?|definition of done|done when|^(truths|done)$", re.I)
_UNWANTED = re.compile(
    r"\b(out.of.scope|non.?goals?|not in scope|deferred|future work|prerequisites|open questions)\b"
    r"|\b(system|software|hardware|v[2-9]) requirements"
    r"|^\W*(\d+\W+)?(background|context|alternatives?( considered)?|risks?|references|notes?|files( \w+)?|output)\W*$",
    re.IGNORECASE,
)


class _Block(Struct):
    """A heading, a table's row, a paragraph, or a list item with whatever is nested in it."""

    form: Literal["heading", "item", "paragraph"]
    text: str
    line: int
    wanted: bool
    """It stands under a heading such as "Requirements"."""
    indent: int = 0


def plan_items(name: str, text: str) -> list[PlanItem]:
    """The first of these that the plan has: what it calls requirements; its steps; list items; paragraphs."""
    blocks = list(_blocks(text))
    named = [each for each in blocks if each.form == "heading" and (_OWN_ID.match(each.text) or _STEP.match(each.text))]
    choices = (
        [each for each in named if each.wanted or _OWN_ID.match(each.text)],
        [each for each in blocks if each.wanted and each.form == "item"],
        [each for each in blocks if each.wanted and each.form == "paragraph"],
        named,
        [each for each in blocks if each.form == "item"],
        [each for each in blocks if each.form == "paragraph"],
    )
    chosen = next(filter(None, choices), [])
    if not chosen:
        raise invalid_argument(f"No requirement was found in {name}.", "List them under a `Requirements` heading.")
    if len(chosen) > MAX_REQUIREMENTS:
        message = f"{name} has {len(chosen):,} requirements; the limit is {MAX_REQUIREMENTS}."
        raise CrosscheckError(ErrorCode.TOO_LARGE, message, "Put those for this change under a `Requirements` heading.")
    owns = [_OWN_ID.fullmatch(block.text) for block in chosen]
    if len({own[1] for own in owns if own}) == len(chosen):
        return [PlanItem(own[1], own[2], block.line) for own, block in zip(owns, chosen, strict=True) if own]
    return [PlanItem(f"R{number}", block.text, block.line) for number, block in enumerate(chosen, 1)]


def _blocks(text: str) -> Iterator[_Block]:
    frontmatter = re.match(r"---\n.*?\n---\n", text, re.DOTALL)
    body_starts = frontmatter[0].count("\n") if frontmatter else 0
    lines = [*text.split("\n"), ""]
    titles: dict[int, str] = {}
    current: _Block | None = None
    for index, line, heading in prose_lines(text):
        label = _LABEL.fullmatch(line)
        if heading or label or _CLOSING_TAG.fullmatch(line) or index + 1 == body_starts:
            level = len(heading[1]) if heading else _LABEL_LEVEL
            titles, current = {above: title for above, title in titles.items() if above < level}, None
            if heading and not _is_unwanted(titles):
                yield _Block("heading", heading[2].strip(), index + 1, _is_wanted(titles))
            if title := heading[2] if heading else label[label.lastindex or 0] if label else None:
                titles[level] = title
            continue
        tag = _ONE_LINE_TAG.fullmatch(line)
        here = titles | {_LABEL_LEVEL + 1: tag[1]} if tag else titles
        if not re.search(r"\w", line) or _is_unwanted(here) or (index < body_starts and not _is_wanted(here)):
            continue
        item = tag[2].strip() if tag else _item(line, lines[index + 1])
        indent = len(line) - len(line.lstrip())
        nested = current and current.form == "item" and indent > current.indent and not tag
        if current and (nested or (item is None and lines[index - 1].strip())):
            current.text += f" {line.strip()}"
        elif item != "":
            current = _Block("item" if item else "paragraph", item or line.strip(), index + 1, _is_wanted(here), indent)
            yield current


def _item(line: str, following: str) -> str | None:
    """The text of a list item or of a table's row; empty for a table's header; None for prose."""
    if line.lstrip().startswith("|"):
        is_header = re.fullmatch(r"[\s|:]*-[\s|:-]*", following)
        return "" if is_header else " ".join(filter(None, map(str.strip, line.split("|"))))
    item = _ITEM.fullmatch(line)
    return item[1].strip().strip('"') if item else line.strip() if _OWN_ID.match(line) else None


def _is_wanted(titles: dict[int, str]) -> bool:
    return any(map(_WANTED.search, titles.values()))


def _is_unwanted(titles: dict[int, str]) -> bool:
    """The document's own title says what it is about, not what to leave out."""
    return any(_UNWANTED.search(title) for level, title in titles.items() if level > 1)
