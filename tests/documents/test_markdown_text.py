import re

import pytest
from hypothesis import given, settings

from crosscheck.engine.wording import printable
from crosscheck.reviews.documents.markdown_text import code, code_block, inline, prose
from tests.documents.hostile import hostile_text, parse, shown, structure

PLACES = ["{}", "before\n{}\nafter", "## {}", "- {}", "> {}", "**a {} a**", "| a | b |\n|---|---|\n| {} | c |"]
FOUND_BY_GITHUB = re.compile(r"@\w|#\d|GH-\d|://|www\.|\$|:\w+:")


def letters(text):
    return re.sub(r"[\s`]", "", text)


@pytest.mark.parametrize("escape", [inline, code])
@settings(max_examples=300)
@given(text=hostile_text)
def test_a_line_of_hostile_text_is_only_text_wherever_it_is_put(escape, text):
    line = escape(text)
    assert letters(shown(line)) == letters(printable(text))
    assert not FOUND_BY_GITHUB.search(shown(line, kinds=["text"]))
    assert "\n" not in line
    assert "<!--" not in line
    for place in PLACES:
        assert structure(place.format(line or "a")) == structure(place.format("a"))
        assert letters(shown(place.format(line))) == letters(shown(place.format("§")).replace("§", shown(line)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Use `a[0] * <b>` in max_size, not (this).", "Use `a[0] * <b>` in max_size, not (this)."),
        ("Ask @someone (see #12).", "Ask `@someone` (see `#12`)."),
        ("It is `str | None`", r"It is `str` \| `None`"),
        ("two\n\nlines", "two lines"),
    ],
)
def test_ordinary_text_stays_readable(text, expected):
    assert inline(text) == expected


@given(hostile_text)
def test_a_code_block_holds_exactly_its_text(text):
    block = code_block(text)
    (fence, *after) = parse(f"{block}\n\n# after")
    assert (fence.type, fence.content) == ("fence", printable(text).strip("\n") + "\n")
    assert after[0].type == "heading_open"
    assert all(line.startswith(" ") for line in block.splitlines())


def test_a_fence_is_never_longer_than_github_can_count():
    assert max(map(len, re.findall("`+", code_block("`" * 1000)))) < 255


@given(hostile_text)
def test_prose_is_only_paragraphs_and_code(text):
    assert set(structure(prose(text))) <= {"paragraph_open", "inline", "paragraph_close", "fence"}


def test_prose_keeps_a_suggested_fix_as_code():
    tokens = parse(prose("Guard it:\n```python\nif a:\n    b()\n```\nThen test.", "**Fix:**"))
    assert [each.content for each in tokens if each.type in ("inline", "fence")] == [
        "**Fix:** Guard it:",
        "if a:\n    b()\n",
        "Then test.",
    ]
