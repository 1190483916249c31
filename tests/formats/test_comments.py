"""The comments are model-written, in the markup that review bots use."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crosscheck.formats.comment_text import read_comment
from crosscheck.formats.pull_request import parse_comments

HUNK = (
    "@@ -4,3 +4,4 @@ def total\n def average(items):\n-    guard()\n+    count = len(items)\n+    return total / count"
)
INLINE = {"user": {"login": "bot"}, "body": "Divides by zero", "path": "shop.py", "diff_hunk": HUNK, "side": "RIGHT"}
TITLE, WHY = "Close `List<T>` on errors", "Each retry leaks a socket."
FOLD = "<details>\n<summary>Prompt</summary>\n<details>inner</details>\n\n```\nFix it </details>\n```\n</details>"


def comments(*entries):
    return parse_comments(list(entries), "file", None)


@pytest.mark.parametrize(
    ("body", "severity"),
    [
        (f"_⚠️ Potential issue_ | _🟠 Major_\n\n**{TITLE}**\n\n{WHY}\n\n{FOLD}\n\n<!-- generated -->", "high"),
        (f"_🗄️ Data & Storage_ | _🟡 Minor_ | _⚡ Quick win_\n\n{FOLD}\n\n**{TITLE}**\n\n{WHY}", "low"),
        (f"_⚠️ Potential issue_\r\n\r\n**{TITLE}**\r\n\r\n{WHY}", "medium"),
        (
            f"**<sub><sub>![P1 Badge](https://x.test/p)</sub></sub>  {TITLE}**\n\n{WHY}\n\nUseful? React with 👍.",
            "high",
        ),
        (f"![critical](https://x.test/critical.svg)\n\n{TITLE}\n{WHY}", "critical"),
        (
            f'### {TITLE}\n\n**Low Severity**\n\n<!-- A -->\n{WHY}\n\n<a href="x"><img alt="Fix" src="y"></a>&nbsp;',
            "low",
        ),
        (f"### Bug: {TITLE}\n\n{WHY}", "medium"),
        (f"**issue (bug_risk):** {TITLE}\n\n{WHY}", "medium"),
        (f'<img src="y" alt="P0"> **{TITLE}** {WHY}\n\n---\n<sub>Was this of use?</sub>', "critical"),
        (f"[nitpick] {TITLE}\n{WHY}", "low"),
        (f"nit: {TITLE}\n{WHY}", "low"),
        (f"**Severity:** High\n{TITLE}\n{WHY}", "high"),
        (f"<details><summary>{TITLE}</summary>{WHY}</details>", "medium"),
    ],
)
def test_markup_gives_way_to_the_title_and_the_stated_severity(body, severity):
    finding = read_comment(body, "medium")
    assert (finding.title, finding.explanation, finding.severity) == (TITLE, WHY, severity)


@pytest.mark.parametrize(
    "body", ["High memory use in the loop", "Error handling: none here", "Pass `**options` to Map<K, V> if a<b"]
)
def test_plain_words_are_not_taken_for_markup(body):
    finding = read_comment(body, "medium")
    assert (finding.title, finding.severity) == (body, "medium")


def test_a_suggestion_alone_is_a_finding():
    finding = read_comment("```suggestion\n    return <b>0</b>\n```", "medium")
    assert (finding.title, finding.recommendation) == ("A suggested change", "Suggested text:\n    return <b>0</b>")


@pytest.mark.parametrize(
    ("place", "line", "quote"),
    [
        ({"line": 9, "original_line": 6}, 9, "    return total / count"),
        ({"line": 6, "start_line": 5}, 5, "    count = len(items)\n    return total / count"),
        ({"line": None, "original_line": 6}, 6, "    return total / count"),
        ({"line": 5, "side": "LEFT", "diff_hunk": HUNK.partition("\n+")[0]}, 5, "    guard()"),
        ({"line": 6, "diff_hunk": f"{HUNK}\r\n\\ No newline at end of file"}, 6, "    return total / count"),
        ({"line": 6, "start_line": 2, "diff_hunk": ""}, 2, ""),
        ({"line": 1, "subject_type": "file"}, None, ""),
    ],
)
def test_the_commented_lines_are_the_quote(place, line, quote):
    (batch,) = comments(INLINE | place)
    assert [(each.file, each.line, each.quote) for each in batch.findings] == [("shop.py", line, quote)]
    assert ("outdated" in "".join(batch.notes)) == (place["line"] is None)


def test_someone_who_only_replied_or_approved_is_not_a_reviewer():
    reply = INLINE | {"user": {"login": "author"}, "in_reply_to_id": 1}
    approval = {"user": None, "body": "", "state": "APPROVED"}
    (batch,) = comments(reply, INLINE, reply, approval)
    assert (batch.reviewer, len(batch.findings)) == ("bot", 1)
    assert batch.notes == (
        "2 entries were left out as replies from author.",
        "1 entry was left out as comments with no text from ghost.",
    )


def test_conversation_is_kept_but_counts_only_when_it_asks_for_a_change():
    said = [{"body": "Thanks!"}, {"body": "Blocker: drops a table"}, {"body": "No tests", "state": "CHANGES_REQUESTED"}]
    (batch,) = comments(*({"user": {"login": "maintainer"}} | each for each in said))
    assert [each.severity for each in batch.findings] == ["info", "critical", "medium"]


def test_findings_folded_into_a_review():
    def fold(summary, content):
        return f"<details>\n<summary>{summary}</summary><blockquote>\n\n{content}\n\n</blockquote></details>"

    outside = fold("⚠️ Outside diff range comments (1)", fold("a.py (1)", f"`7-9`: _🟠 Major_\n\n**{TITLE}**\n\n{WHY}"))
    nits = fold("🧹 Nitpick comments (2)", fold("b c.py (2)", "`3`: **Sort the imports**\n\n---\n\n`8-9`: **Typo**"))
    praise = fold("Additional comments (1)", fold("c.py (1)", "`1-2`: **Looks good**"))
    body = "\n".join(
        ["**Actionable comments posted: 0**", *(f"> {line}" for line in outside.split("\n")), nits, praise]
    )
    (batch,) = comments({"user": {"login": "bot"}, "body": body, "state": "COMMENTED"})
    assert [(each.file, each.line, each.severity, each.title, each.explanation) for each in batch.findings] == [
        ("a.py", 7, "high", TITLE, WHY),
        ("b c.py", 3, "low", "Sort the imports", ""),
        ("b c.py", 8, "low", "Typo", ""),
    ]


PIECES = [
    "\n",
    " ",
    "`",
    "```",
    "**",
    "#",
    "<details>",
    "</details>",
    "<!--",
    "-->",
    "![",
    "](",
    ")",
    "nit:",
    "\0",
    "1",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)).map("".join))
def test_any_comment_is_a_finding_with_a_title_or_is_counted(body):
    (batch,) = comments(INLINE | {"body": body})
    assert len(batch.findings) + len(batch.notes) == 1
    assert all(each.title.strip() and "\n" not in each.title for each in batch.findings)
