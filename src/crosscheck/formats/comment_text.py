"""Finds the title, the stated severity and the suggested fix in the text of a comment."""

import re

from crosscheck.formats.claim import Claim
from crosscheck.formats.headline import title_and_rest
from crosscheck.formats.markup import plain
from crosscheck.formats.severity import Severity, severity_named

_OPENING_LINES = 4
_KINDS = "bug|issue|potential issue|potential bug|refactor suggestion|verification agent|logic|syntax|question"
_KIND = re.compile(rf"\W*(?:{_KINDS})\W*", re.IGNORECASE)
_SEPARATOR = re.compile(r" [|·] ")
_EMPHASISED = re.compile(r"_[^_]+_|\*\*[^*]+\*\*")
# `[P1] ...`, `**High** ...`, `nit: ...`, `**issue (bug_risk):** ...`
_PREFIX = re.compile(
    r"[^\w`\[]{0,8}(?:\[([\w ]{1,24})\]|(?<=\*\*)([\w ]{1,24})\*\*"
    r"|([\w ]{1,24}?)(?: ?\([\w ,-]{1,30}\))?(?:\*\*)?:(?!\w|:))"
    r"(?:\*\*)?[ :·—–-]*"
)
_STATED = re.compile(r"^[^\w`\n]{0,8}(?:severity|priority)\W{0,3}:\W{0,6}(\w+)", re.IGNORECASE | re.MULTILINE)
_BOLD = re.compile(r"\*\*(.+?)\*\*(?:[ :]+|$)")


def read_comment(body: str, unstated: Severity) -> Claim | None:
    """None when the comment says nothing."""
    comment = plain(body)
    prose, fence, code = comment.text.partition("```")
    labels, text = _split_labels(prose)
    title, rest = _title_and_rest(text + fence + code)
    recommendation = ""
    if comment.suggestion is not None:
        recommendation = f"Suggested text:\n{comment.suggestion}" if comment.suggestion else "Delete these lines."
    if not (title or recommendation or labels):
        return None
    # A later label is the more exact: `Nitpick | Major` gives the kind and then the severity.
    stated = [*_STATED.findall(prose), *comment.badges, *reversed(labels)]
    return Claim(
        title=title or ("A suggested change" if recommendation else title_and_rest(comment.text)[0]),
        severity=next(filter(None, map(severity_named, stated)), unstated),
        category="security" if any("security" in label.lower() for label in (*comment.badges, *labels)) else "other",
        explanation=rest,
        recommendation=recommendation,
    )


def _split_labels(text: str) -> tuple[list[str], str]:
    """Labels fill a line of their own near the top, or open the first line that says something."""
    labels: list[str] = []
    lines: list[str] = []
    for line in text.split("\n"):
        cells = _SEPARATOR.split(line.strip())
        is_row = len(cells) > 1 and all(map(_EMPHASISED.fullmatch, cells))
        if len(lines) < _OPENING_LINES and (is_row or all(map(_is_label, cells))):
            labels += cells
        elif lines or line.strip():
            lines.append(line)
    text = "\n".join(lines)
    prefix = _PREFIX.match(text)
    if prefix and _is_label(label := prefix[1] or prefix[2] or prefix[3]):
        return [*labels, label], text[prefix.end() :]
    return labels, text


def _is_label(text: str) -> bool:
    return bool(severity_named(text) or _KIND.fullmatch(text.strip("_")))


def _title_and_rest(text: str) -> tuple[str, str]:
    text = re.sub(r"^#{1,6} +", "", text.strip())
    if text.startswith(("```", "~~~")):
        return "A comment that opens with code", text
    bold = _BOLD.match(text.partition("\n")[0])
    if bold and len(bold[1].split()) > 2:
        title, cut = title_and_rest(bold[1].strip(" :"))
        return title, f"{cut}\n{text[bold.end() :]}".strip()
    title, rest = title_and_rest(text)
    return re.sub(r"(`[^`]*`)|\*\*", r"\1", title).strip() or title, rest
