"""Finds a plan's requirements. Numbering them here means that every reviewer answers about the same ones."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from crosscheck.errors import invalid_argument, too_large
from crosscheck.reviews.asking.requirements import PlanItem
from crosscheck.reviews.briefing.outline import Heading, frontmatter, prose_lines

MAX_REQUIREMENTS = 200

_ITEM = re.compile(r"\s*(?:[-*+•]|(?:\d{1,3}|[a-z])[.)]|(?:\d{1,3}\.){1,4}\d{1,3}\.?)\s+(?:\[[ xX]\]\s*)?(\S.*)")
_OWN_ID = re.compile(
    r"[*_`\[]*(?P<id>(?P<series>(?:[A-Z]{1,12}-){0,2}[A-Z]{1,12})(?P<dash>[-_])?\d{1,4}(?:\.\d+)*)[*_`\]]*"
    r"(?P<stop>[:.)][*_]*|\s[-–—])?\s+(?P<text>\S.*)"
)
_STEP = re.compile(r"\W*(step|task|milestone) \d", re.IGNORECASE)
# A line that does a heading's job: in bold, ending in a colon, or an opening tag such as <success_criteria>.
_LABEL = re.compile(r"\s*(?:\*\*([^*]{1,60})\*\*:?|([A-Za-z][\w -]{0,40}):|<([a-z_]+)(?: [^<>]*)?>)\s*")
_ONE_LINE_TAG = re.compile(r"\s*<([a-z_]+)>(.*)</\1>\s*")
_CLOSING_TAG = re.compile(r"\s*</[a-z_]+>\s*")
_LABEL_LEVEL = 7
_WANTED = re.compile(
    r"requirement(?!s?\.\w)|acceptance|(success|exit|completion).criteria|must.haves?|definition of done|done when"
    r"|^(criteria|truths|done)$",
    re.IGNORECASE,
)
_UNWANTED = re.compile(
    r"\b(out.of.scope|non.?goals?|not in scope|future work|prerequisites|open questions)\b"
    r"|\bdeferred\b(?! (?!ideas|items|work|requirements|to )\w)|\b(system|software|hardware|v[2-9]) requirements"
    r"|^\W*(\d+\W+)?(background|context|alternatives?( considered)?|risks?|references|notes?|files( \w+)?|output)\W*$",
    re.IGNORECASE,
)

_Relevance = Literal["wanted", "unwanted", None]


class _Block(Struct):
    """A heading, a table's row, a paragraph, or a list item with whatever is nested in it."""

    form: Literal["heading", "item", "paragraph"]
    lines: list[str]
    line: int
    wanted: bool
    """It stands under a heading such as "Requirements"."""
    indent: int = 0

    @property
    def text(self) -> str:
        return " ".join(self.lines)


def plan_items(name: str, text: str) -> list[PlanItem]:
    """The first of these that the plan has: what it calls requirements; its steps; list items; paragraphs."""
    blocks = list(_blocks(text))
    headings = [each for each in blocks if each.form == "heading"]
    steps = [each for each in headings if _STEP.match(each.text)]
    choices = (
        _with_ids(headings),
        [each for each in steps if each.wanted],
        [each for each in blocks if each.wanted and each.form == "item"],
        [each for each in blocks if each.wanted and each.form == "paragraph"],
        steps,
        [each for each in blocks if each.form == "item"],
        [each for each in blocks if each.form == "paragraph"],
    )
    chosen = next(filter(None, choices), [])
    if not chosen:
        raise invalid_argument(f"No requirement was found in {name}.", "List them under a `Requirements` heading.")
    if len(chosen) > MAX_REQUIREMENTS:
        message = f"{name} has {len(chosen):,} requirements; the limit is {MAX_REQUIREMENTS}."
        raise too_large(message, "Put those for this change under a `Requirements` heading.")
    owns = [_OWN_ID.fullmatch(block.text) for block in chosen]
    if len({own["id"] for own in owns if own}) == len(chosen):
        return [PlanItem(own["id"], own["text"], block.line) for own, block in zip(owns, chosen, strict=True) if own]
    return [PlanItem(f"R{number}", block.text, block.line) for number, block in enumerate(chosen, 1)]


def _with_ids(headings: list[_Block]) -> list[_Block]:
    """Only if they are a series: "S3 bucket" and "UTF-8 names" look like ids, and would stand for the whole plan."""
    found = [(each, own) for each in headings if (own := _OWN_ID.match(each.text)) and (own["dash"] or own["stop"])]
    is_series = len({own["series"] for _, own in found}) < len(found)
    return [each for each, _ in found] if is_series or all(each.wanted and own["stop"] for each, own in found) else []


def _blocks(text: str) -> Iterator[_Block]:
    body_starts, lines = frontmatter(text).count("\n"), [*text.split("\n"), ""]
    tops = [index for index, _, each in prose_lines(text) if each and each.level == 1 and index >= body_starts]
    sections: dict[int, _Relevance] = {}
    current: _Block | None = None
    for index, line, marked in prose_lines(text):
        indent, tag = len(line) - len(line.lstrip()), _ONE_LINE_TAG.fullmatch(line)
        nested = current and current.form == "item" and indent > current.indent and not line.lstrip().startswith("<")
        heading = marked or (None if nested else _label(line))
        if heading or _CLOSING_TAG.fullmatch(line) or index + 1 == body_starts:
            level = heading.level if heading else _LABEL_LEVEL
            sections, current = {above: each for above, each in sections.items() if above < level}, None
            if heading and tops == [index]:  # the plan's title says what it is about, not what to leave out
                sections[level] = "wanted" if _WANTED.search(heading.title) else None
            elif heading and "unwanted" not in sections.values():
                yield _Block("heading", [heading.title], index + 1, "wanted" in sections.values())
                sections[level] = _relevance(heading.title)
            continue
        here = {*sections.values(), tag and _relevance(tag[1])}
        if not re.search(r"\w", line) or "unwanted" in here or (index < body_starts and "wanted" not in here):
            continue
        item = tag[2].strip() if tag else _item(line, lines[index + 1])
        if current and (nested or (item is None and lines[index - 1].strip())):
            current.lines.append(line.strip())
        elif item != "":
            current = _Block(
                "item" if item else "paragraph", [item or line.strip()], index + 1, "wanted" in here, indent
            )
            yield current


def _label(line: str) -> Heading | None:
    label = _LABEL.fullmatch(line)
    return Heading(_LABEL_LEVEL, label[label.lastindex or 0]) if label else None


def _relevance(title: str) -> _Relevance:
    if _STEP.match(title):  # "Step 4: Run the acceptance tests" is one step among others
        return None
    return "unwanted" if _UNWANTED.search(title) else "wanted" if _WANTED.search(title) else None


def _item(line: str, following: str) -> str | None:
    """The text of a list item or of a table's row; empty for a table's header; None for prose."""
    if line.lstrip().startswith("|"):
        is_header = re.fullmatch(r"[\s|:]*-[\s|:-]*", following)
        return "" if is_header else " ".join(filter(None, map(str.strip, line.split("|"))))
    if item := _ITEM.fullmatch(line):
        return item[1].strip().strip('"')
    own = _OWN_ID.match(line)
    return line.strip() if own and (own["dash"] or own["stop"]) else None
