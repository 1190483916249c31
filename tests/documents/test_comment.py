import re

import cmarkgfm
import pytest
from cmarkgfm.cmark import Options
from hypothesis import given, settings

from crosscheck.render.page import inert
from crosscheck.reviews.documents.comment import COMMENT_LIMIT, comment
from crosscheck.reviews.documents.markdown import finding_markdown, follow_ups
from crosscheck.reviews.result import Seat
from tests.documents.hostile import hostile_text, parse, structure
from tests.documents.made_up import finding, review, review_full_of

FILES = "https://forge.invalid/blob/abc"
FREE = {"paragraph_open", "paragraph_close", "inline", "fence"}
"""Longer text may have paragraphs and code of its own."""


def skeleton(markdown):
    return [kind for kind in structure(markdown) if kind not in FREE]


def tags_on_github(markdown):
    """By GitHub's own parser, with HTML let through."""
    html = cmarkgfm.github_flavored_markdown_to_html(markdown, Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_FOOTNOTES)
    return [tag for tag in re.findall(r"<(!--|\w+)", html) if tag not in ("p", "pre", "code")]


@pytest.mark.parametrize("write", [lambda review: inert(comment(review, files_url=FILES)), follow_ups])
@settings(max_examples=60)
@given(text=hostile_text.filter(str.strip))
def test_hostile_text_adds_nothing_to_a_document(write, text):
    hostile, harmless = write(review_full_of(text)), write(review_full_of("text"))
    assert skeleton(hostile) == skeleton(harmless)
    assert tags_on_github(hostile) == tags_on_github(harmless)


def test_a_finding_is_shown_beside_its_code_and_linked_only_when_that_was_found():
    tokens = parse(finding_markdown(finding("a (b).py"), FILES))
    assert [each.content for each in tokens if each.type == "fence"] == ["-   │ a (b).py\n+ 3 │ a (b).py\n"]
    assert [each.attrs["href"] for each in tokens if each.type == "link_open"] == [f"{FILES}/a%20%28b%29.py#L3"]
    assert FILES not in finding_markdown(finding("../../elsewhere", code=[]), FILES)


def test_only_a_whole_review_looks_clean():
    failed = [Seat(reviewer="one", status="success"), Seat(reviewer="two", status="timed_out", error="Too slow.")]
    clean, partial = comment(review()), comment(review(partial=True, reviews=failed))
    incomplete = comment(review_full_of("text", verdict="incomplete"))
    assert clean.startswith("<!-- crosscheck:code -->\n\n### ✅ crosscheck: approve\n")
    assert "✅" not in partial + incomplete
    assert "1 reviewer failed" in partial.partition("<details>")[0]
    assert "two failed: Too slow." in partial
    assert "This is not an approval" in incomplete.partition("####")[0]


def test_the_lesser_parts_are_folded():
    assert re.findall("<summary>(.*)</summary>", comment(review_full_of("text"))) == [
        "Requirements: 1 not verifiable",
        "Fixed since the last review: 1",
        "Set aside: 1",
        "Failed reviewers: 1",
        "Files: 1 not reviewed, 1 reviewed, 1 skipped",
        "Notes: 1",
    ]


@pytest.mark.parametrize(
    ("text", "times"),
    [("text", 500), ("😀" * 100, 40), ("`##[##[##[` " * 30, 30), ("\u202e" * 7000, 1)],
    ids=["many", "wide", "commands", "long"],
)
def test_a_long_comment_fits_and_accounts_for_every_open_finding(text, times):
    written = inert(comment(review_full_of(text, times)))
    assert len(written.encode()) <= COMMENT_LIMIT
    findings = written.partition("<details>")[0]
    left_out = sum(map(int, re.findall(r"(\d+) more left out", findings)))
    assert findings.count("`4f2a91`") + left_out == 2 * times
    assert "`4f2a91`" in findings
    assert written.count("</details>") == 6


def test_follow_ups_are_the_open_findings_in_fix_order():
    findings = [finding(id="aaaaaa"), finding(id="bbbbbb"), finding(id="cccccc", open=False)]
    written = follow_ups(review(findings=findings, fix_order=["bbbbbb", "aaaaaa"]))
    assert re.findall(r"(?m)^- \[ \] .*`(\w{6})`", written) == ["bbbbbb", "aaaaaa"]
    assert "Nothing to do" in follow_ups(review())
    assert "- [ ] Review again" in follow_ups(review(verdict="incomplete"))
