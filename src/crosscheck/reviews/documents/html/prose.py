"""A model's Markdown as HTML: paragraphs, lists, bold and code. Anything else stays as it was written."""

import re
from collections.abc import Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from crosscheck.engine.wording import printable

# Most texts are one line with a few code spans. Parsing those would double the time that a long report takes.
_NEEDS_THE_PARSER = re.compile(r"\n|``|\*\*")
_CODE_SPAN = re.compile(r"`([^`]+)`")
# Bullets would hide the signs of an unfenced diff, and the parser drops whatever is nested too deeply.
_NOT_FOR_LISTS = re.compile(
    r"(?m)^[ \t]*\+[ \t]|^(?:[ \t]*{0}){{4}}|^[ \t]{{12,}}{0}".format(r"(?:[-+*]|\d+[.)])[ \t]")
)


def _emphasis(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    """Only `**` is taken for emphasis: in a review, `__init__` and `*args, *rest` are code."""
    token = tokens[index]
    if token.markup != "**":
        return token.markup
    return "<strong>" if token.nesting > 0 else "</strong>"


def _fence(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    token = tokens[index]
    label = Markup('<span class="language">{}</span>').format(token.info) if token.info else ""
    return str(Markup("<pre>{}<code>{}</code></pre>").format(label, token.content.rstrip("\n")))


def _parser(*rules: str) -> MarkdownIt:
    """Starts from no rules at all, so there is none for HTML, links, images or entities."""
    parser = MarkdownIt("zero", {"breaks": True, "maxNesting": 40}).enable(rules)
    for token in ("em_open", "em_close", "strong_open", "strong_close"):
        parser.add_render_rule(token, _emphasis)
    parser.add_render_rule("fence", _fence)
    parser.render("- `a`")  # it builds its rule tables on first use, which is not safe in two threads at once
    return parser


_WITH_LISTS = _parser("backticks", "emphasis", "newline", "fence", "list")
_WITHOUT_LISTS = _parser("backticks", "emphasis", "newline", "fence")


def blocks(text: str) -> Markup:
    if not _NEEDS_THE_PARSER.search(text):
        return Markup(f"<p>{inline(text)}</p>")
    parser = _WITHOUT_LISTS if _NOT_FOR_LISTS.search(text) else _WITH_LISTS
    return Markup(parser.render(printable(text)))  # before the parser can swallow a NUL or a carriage return


def inline(text: str) -> Markup:
    if not _NEEDS_THE_PARSER.search(text):
        return Markup(_CODE_SPAN.sub(r"<code>\1</code>", str(escape(text))))
    return Markup(_WITHOUT_LISTS.renderInline(printable(text).replace("\n", " ")))
