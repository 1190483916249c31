"""Text that tries to be more than text, and what a Markdown parser makes of a document."""

from hypothesis import strategies as st
from markdown_it import MarkdownIt

_FRAGMENTS = [
    *"\n \t\r`*_~|\\<>[]()!#&-+=:$@%,.\"'a1é\x00\x1b\x85\u2028\u202e\xa0",
    *("\n\n", "``", "```", "\n```\n", "~~~", "    ", "# ", "1. ", "- [x] ", "---", "===", "| a |\n|---|\n", "> [!TIP]"),
    *("<!--", "-->", "<!-- crosscheck:review:code -->", "</details>", "<img src=x>", "<b>", "&lt;", "&#64;x", "[^1]"),
    *("[a](b)", "![a](b)", "[a]: b", "<http://a.invalid>", "https://a.invalid", "www.a.invalid", "a@a.invalid"),
    *("@someone", "#12", "GH-12", "a/b#12", ":tada:", "$x$", "\n::error::x", "::stop-commands::x", "##[error]x", "%0A"),
    *("{0}", "{{", "[a](1)", "../", "word"),
]
hostile_text = st.lists(st.sampled_from(_FRAGMENTS), max_size=12).map("".join)

_PARSER = MarkdownIt("commonmark", {"html": True}).enable(["table", "strikethrough"])


def parse(markdown):
    """Every token, with those inside a line after the line's own."""
    return [each for token in _PARSER.parse(markdown) for each in (token, *(token.children or ()))]


def structure(markdown):
    """What the document is made of, apart from text and code spans."""
    return [token.type for token in parse(markdown) if token.type not in ("text", "code_inline")]


def shown(markdown, kinds=("text", "code_inline")):
    return "".join(
        token.content if token.type in kinds else " " * (token.type == "code_inline") for token in parse(markdown)
    )
