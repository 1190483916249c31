"""Finds the deliverable in a reply that has talk, tags or a code fence around it."""

import re
from pathlib import PurePath

_OPENING_TAG = re.compile(r"(?m)^[ \t]*<deliverable>")
_CLOSING_TAG = "</deliverable>"
_TAG_LINE = re.compile(r"(?m)^</?deliverable>$\n?")
_INTRODUCTION = re.compile(r"(?:Here|Below|Sure|Certainly|Okay|Of course|I['’]ve|I have)\b[^\n]{0,300}:\n")
_OPENING_FENCE = re.compile(r"(`{3,}+|~{3,}+)[ \t]*+([\w+#.-]*+)[^\n`]*\n")
_MARKDOWN = (".md", ".markdown", ".mdx")
_PROSE = (*_MARKDOWN, ".txt", ".rst", ".adoc")


def unwrapped(reply: str, file_name: str | None) -> str | None:
    """None when there is no telling which part is the file. An answer that is not for a file may keep its fence."""
    text = reply.replace("\r\n", "\n")
    if tagged := _OPENING_TAG.search(text):
        inside = text[tagged.end() :]
        text = _trimmed(inside.rpartition(_CLOSING_TAG)[0] if _CLOSING_TAG in inside else inside)
    elif introduction := _INTRODUCTION.match(text):
        text = _trimmed(text[introduction.end() :])
    if file_name is None:
        return text
    suffix = PurePath(file_name).suffix.lower()
    text = _unfenced(text, is_markdown=suffix in _MARKDOWN, may_go_on=not tagged)
    has_fence = text.startswith("```") or (not tagged and "\n```" in text)
    return None if (has_fence and suffix not in _PROSE) or _TAG_LINE.search(text) else text


def without_tags(reply: str) -> str:
    """For a partial reply, whose marks of what is missing stand outside them."""
    return _TAG_LINE.sub("", reply).rstrip()


def _unfenced(text: str, *, is_markdown: bool, may_go_on: bool) -> str:
    opening = _OPENING_FENCE.match(text)
    if opening is None:
        return text
    inside, closing, after = f"\n{text[opening.end() :]}\n".rpartition(f"\n{opening[1]}\n")
    has_more_blocks = f"\n{opening[1]}\n" in f"{inside}\n"
    if not is_markdown:
        is_wrapper = not has_more_blocks
    elif opening[2]:  # a page of Markdown can begin with a code block of its own
        is_wrapper = opening[2].lower() in ("md", "markdown")
    else:
        is_wrapper = not has_more_blocks and not after.strip()
    return _trimmed(inside) if closing and is_wrapper and (may_go_on or not after.strip()) else text


def _trimmed(text: str) -> str:
    """Keeps the indentation of the first line."""
    return re.sub(r"\A\s*\n", "", text).rstrip()
