"""Takes the HTML, badges and collapsed boilerplate out of a comment, and leaves its code as it is."""

import html
import re

from msgspec import Struct

_CODE = re.compile(
    r"^[ \t]*(?P<fence>`{3,}+(?=[^`\n]*$)|~{3,}+)(?P<language>.*)\n(?P<block>(?s:.*?))"
    r"(?:^[ \t]*(?P=fence)[`~]*[ \t]*$|\Z)"
    r"|(?<!`)(?P<ticks>`{1,3}+)[^`\n].{0,400}?(?P=ticks)",
    re.MULTILINE,
)
_SET_ASIDE = re.compile(r"\0(\d+)\0")
_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_FOLD = re.compile(r"(<details\b[^<>]*>|</details>)", re.IGNORECASE)
_IMAGE = re.compile(r"!\[([^\[\]]*)\]\([^()]*\)|<img\b(?=[^<>]*>)(?:[^<>]*?\balt=[\"']([^\"'<>]*))?[^<>]*>")
_LINK = re.compile(r"\[([^\[\]]*)\]\((?:https?:|#|/)[^()\s]*\)")
_SMALL_PRINT = re.compile(r"^<(su[bp])>.*</\1>$|^Useful\? React with .*|^ *([-*_])\2{2,} *$|^> \[!\w+\]$", re.MULTILINE)
# Only tags that GitHub renders, since `List<T>` in a sentence is not one.
_BLOCK_TAG = re.compile(r"</?(?:blockquote|br|details|div|h[1-6]|hr|li|ol|p|pre|summary|table|tr|ul)(?:[\s/][^<>]*)?>")
_INLINE_TAG = re.compile(r"</?(?:a|b|em|i|ins|kbd|picture|source|span|strong|su[bp]|tbody|t[dh]|thead)(?:\s[^<>]*)?>")
_ENTITY = re.compile(r"&#?\w{1,8};")


class Plain(Struct, frozen=True):
    text: str
    badges: list[str]
    """What its images say in words."""
    suggestion: str | None
    """The code in its first `suggestion` block, which is empty when that deletes the lines."""


def plain(body: str) -> Plain:
    code: list[str] = []
    suggestions: list[str] = []

    def set_aside(found: re.Match[str]) -> str:
        if (found["language"] or "").startswith("suggestion"):
            suggestions.append(found["block"].rstrip())
            return ""
        code.append(found[0])
        return f"\0{len(code) - 1}\0"

    text = _HIDDEN.sub("", _CODE.sub(set_aside, body.replace("\0", "").replace("\r\n", "\n")))
    # What is collapsed is boilerplate, unless it is all there is.
    shown = _without_tags(_outside_folds(text)) or _without_tags(text)
    badges = [markdown or tag for markdown, tag in _IMAGE.findall(text)]
    return Plain(_SET_ASIDE.sub(lambda found: code[int(found[1])], shown), badges, next(iter(suggestions), None))


def _outside_folds(text: str) -> str:
    outside, depth = [], 0
    for index, piece in enumerate(_FOLD.split(text)):
        if index % 2:
            depth = max(depth - 1, 0) if piece.startswith("</") else depth + 1
        elif not depth:
            outside.append(piece)
    return "\n".join(outside)


def _without_tags(text: str) -> str:
    text = _LINK.sub(r"\1", _IMAGE.sub("", _SMALL_PRINT.sub("", text)))
    text = re.sub(r"</?code>", "`", _INLINE_TAG.sub("", _BLOCK_TAG.sub("\n", text)))
    lines = _ENTITY.sub(lambda found: html.unescape(found[0]), text).split("\n")
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line.rstrip() for line in lines)).strip()
