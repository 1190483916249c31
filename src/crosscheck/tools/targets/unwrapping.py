"""Finds the work in a reply that has talk, tags or a code fence around it."""

import re
from pathlib import PurePath

_OPENING_TAG = re.compile(r"(?m)(?:^[ \t]*|[:.!] )<deliverable>")
_CLOSING_TAG = "</deliverable>"
_TAG_LINE = re.compile(r"(?m)^</?deliverable>$\n?")
_INTRODUCTION = re.compile(r"(?:Here|Below|Sure|Certainly|Okay|Of course|I['’]ve|I have)\b[^\n]{0,300}:\n")
_OPENING_FENCE = re.compile(r"(`{3,}+|~{3,}+)[ \t]*+([\w+#.-]*+)[^\n`]*\n")
_MARKDOWN = (".md", ".markdown", ".mdx")
_PROSE = (*_MARKDOWN, ".txt", ".rst", ".adoc")


def deliverable_in(reply: str, file_name: str | None) -> str | None:
    """For a reply that was to be between tags. One that is not for a file may keep its fence.

    None when there is no telling which part is the file.
    """
    text = reply.replace("\r\n", "\n")
    if tagged := _OPENING_TAG.search(text):
        inside = text[tagged.end() :]
        text = _trimmed(inside.rpartition(_CLOSING_TAG)[0] if _CLOSING_TAG in inside else inside)
    else:
        text = _after_introduction(text)
    if file_name is None:
        return text
    found = _file_in(text, file_name, is_exact=bool(tagged))
    return None if found is None or _TAG_LINE.search(found) else found


def proposal_in(reply: str, file_name: str) -> str | None:
    """The same for a reply that was to be the work alone. Its first line is talk only if a fence comes next."""
    text = reply.replace("\r\n", "\n")
    rest = _after_introduction(text)
    found = _file_in(rest, file_name, is_exact=False)
    return text if found == rest else found


def without_tags(reply: str) -> str:
    """For a partial reply, whose marks of what is missing stand outside them."""
    return _TAG_LINE.sub("", reply).rstrip()


def _after_introduction(text: str) -> str:
    introduction = _INTRODUCTION.match(text)
    return _trimmed(text[introduction.end() :]) if introduction else text


def _file_in(text: str, file_name: str, *, is_exact: bool) -> str | None:
    """With `is_exact`, the text is known to have no talk around it."""
    suffix = PurePath(file_name).suffix.lower()
    inside = _fenced(text, is_markdown=suffix in _MARKDOWN, may_go_on=not is_exact)
    if inside is not None:
        return inside
    has_fence = text.startswith("```") or (not is_exact and "\n```" in text)
    return None if has_fence and suffix not in _PROSE else text


def _fenced(text: str, *, is_markdown: bool, may_go_on: bool) -> str | None:
    """What is in the fence that encloses the text, if one does."""
    opening = _OPENING_FENCE.match(text)
    if opening is None:
        return None
    inside, closing, after = f"\n{text[opening.end() :]}\n".rpartition(f"\n{opening[1]}\n")
    has_more_blocks = f"\n{opening[1]}\n" in f"{inside}\n"
    if not is_markdown:
        is_wrapper = not has_more_blocks and "```" not in after
    elif opening[2]:  # a page of Markdown can begin with a code block of its own
        is_wrapper = opening[2].lower() in ("md", "markdown")
    else:
        is_wrapper = not has_more_blocks and not after.strip()
    return _trimmed(inside) if closing and is_wrapper and (may_go_on or not after.strip()) else None


def _trimmed(text: str) -> str:
    """Keeps the indentation of the first line."""
    return re.sub(r"\A\s*\n", "", text).rstrip()
