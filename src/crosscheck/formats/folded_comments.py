"""Finds the findings that CodeRabbit folds into the body of a review, since it could not or would not post them inline.

<details><summary>Nitpick comments (1)</summary>
<details><summary>shop/orders.py (1)</summary>
`10-12`: **The title**
"""

import re

from msgspec.structs import replace

from crosscheck.formats.claim import Claim
from crosscheck.formats.comment_text import read_comment
from crosscheck.formats.severity import Severity, severity_named

_QUOTE_MARK = re.compile(r"^> ?", re.MULTILINE)
_COUNTED_SUMMARY = re.compile(r"<summary>([^<\n]{1,400}) \(\d+\)</summary>")
_SECTION = re.compile(r"(.*) comments\b.*", re.IGNORECASE)
_ITEM = re.compile(r"^(?:Line range hint\s+)?`L?(\d{1,9})(?:-L?\d+)?`: ", re.MULTILINE)
_LINES_AFTER_NAME = re.compile(r"-\d+-\d+$")


def folded_findings(body: str) -> list[Claim]:
    findings = []
    severity: Severity | None = None
    _, *pieces = _COUNTED_SUMMARY.split(_QUOTE_MARK.sub("", body))
    for summary, content in zip(pieces[::2], pieces[1::2], strict=True):
        if section := _SECTION.fullmatch(summary):
            # What it calls additional comments is praise.
            severity = None if "additional" in summary.lower() else severity_named(section[1]) or Severity.MEDIUM
        elif severity:
            _, *items = _ITEM.split(content)
            for line, text in zip(items[::2], items[1::2], strict=True):
                if finding := read_comment(text.partition("</blockquote></details>")[0], severity):
                    findings.append(replace(finding, file=_LINES_AFTER_NAME.sub("", summary), line=int(line) or None))
    return findings
