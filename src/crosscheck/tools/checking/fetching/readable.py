"""The text of a web page."""

import codecs
import html
import re

# Every alternative also ends at the end of the page, so markup that is never closed still takes one pass.
_MARKUP = (
    r"(?is)<(?P<hidden>script|style|template|svg|nav)(?![\w-])(?:[^<>]{0,2000}/>|.*?(?:</(?P=hidden)\s*>|\Z))"
    r"|<!--.*?(?:-->|\Z)|<(?P<name>/?[a-z][\w-]*|[!?/])[^>]*(?:>|\Z)"
)
_BLOCKS = "p div h1 h2 h3 h4 h5 h6 ul ol dl dt dd table pre br hr title blockquote section article main header footer"
_BREAKS = {
    **{f"{end}{name}": "\n" for name in _BLOCKS.split() for end in ("", "/")},
    "li": "\n- ",
    "tr": "\n",
    "/td": " | ",
    "/th": " | ",
}
_CHARSET = r"""(?i)charset=["']?([\w-]{1,40})"""


def readable(body: bytes, content_type: str | None) -> str | None:
    """None when it is not text."""
    kind = (content_type or "").lower()
    text = _decoded(body, kind)
    if "\0" in text or body.startswith(b"%PDF-"):
        return None
    text = re.sub(r"\r\n?", "\n", text)
    return _without_markup(text) if "html" in kind else text


def _decoded(body: bytes, kind: str) -> str:
    if body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return body.decode("utf-16", "replace")
    named = re.search(_CHARSET, kind + " " + (body[:1024].decode("latin-1") if "html" in kind else ""))
    if named and not body.startswith(codecs.BOM_UTF8):
        try:
            return body.decode(named[1], "replace").encode(errors="replace").decode()
        except (LookupError, ValueError):
            pass
    return body.decode("utf-8-sig", "replace")


def _without_markup(page: str) -> str:
    page = re.sub(r"&#\d{20,}", "\ufffd", page)  # html.unescape raises on a long enough number
    pieces, position, verbatim = list[str](), 0, False
    for tag in re.finditer(_MARKUP, f"{page}<br>"):
        text, name = html.unescape(page[position : tag.start()]), (tag["name"] or "").lower()
        if text and not verbatim:
            text = re.sub(r"\s+", " ", text)
            text = text.lstrip() if not pieces or pieces[-1].endswith(("\n", " ")) else text
        pieces += filter(None, [text, _BREAKS.get(name)])
        position, verbatim = tag.end(), name == "pre" or (verbatim and name != "/pre")
    lines = "\n".join(line.rstrip() for line in "".join(pieces).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", lines).strip()
