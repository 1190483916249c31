"""The HTML report, read as markup. What needs a browser is in tests/browser."""

import subprocess
import sys
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from crosscheck.engine.wording import printable
from crosscheck.reviews.documents.html import report_html
from crosscheck.reviews.documents.html.prose import blocks
from crosscheck.reviews.finding import CodeLine
from crosscheck.reviews.result import Coverage, Skipped
from tests.browser import reviews

FORMATTING = {"p", "br", "ul", "ol", "li", "pre", "code", "strong", "span"}


class Parsed(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.elements, self.sections, self._section = [], {}, None
        self.feed(markup)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))
        if tag in ("section", "footer"):
            self._section = dict(attrs).get("id")

    def handle_data(self, data):
        self.sections[self._section] = f"{self.sections.get(self._section, '')} {data}"

    def text(self, section):
        return " ".join(self.sections[section].split())

    def values(self, attribute):
        return [attrs[attribute] for _, attrs in self.elements if attribute in attrs]

    @property
    def tone(self):
        return next(attrs["class"] for _, attrs in self.elements if attrs.get("id") == "verdict").split()[1]

    @property
    def skeleton(self):
        """Every element that a model's formatting cannot add, and every attribute's name."""
        names = {name for _, attrs in self.elements for name in attrs} - {"start"}
        return [(tag, list(attrs)) for tag, attrs in self.elements if tag not in FORMATTING], names


def page(review):
    return Parsed(report_html(review))


@pytest.mark.parametrize(
    ("review", "tone", "words"),
    [
        (reviews.clean(), "good", ["Approve", "3 of 3 answered", "4 of 4 reviewed"]),
        (reviews.partial(), "alarm", ["Approve (partial)", "ollama failed", "2 of 3 answered"]),
        (reviews.failed(), "alarm", ["Incomplete", "not an approval", "Findings unknown"]),
        (reviews.dry(), "quiet", ["Dry run", "not an approval"]),
        (reviews.busy(), "bad", ["Blocked", "Do not merge", "Refunds can be paid twice", "Cost unknown"]),
        (reviews.plan(), "worry", ["Plan review", "Needs fixes", "Not ready to build"]),
        (reviews.result(seats=[], coverage=Coverage()), "quiet", ["Nothing to review"]),
    ],
    ids=["clean", "partial", "failed", "dry", "busy", "plan", "empty"],
)
def test_the_verdict_comes_first_and_only_a_clean_review_looks_clean(review, tone, words):
    shown = page(review)
    assert list(shown.sections)[1] == "verdict"
    assert shown.tone == tone
    assert [word for word in words if word not in shown.text("verdict")] == []
    ids = shown.values("id")
    assert len(ids) == len(set(ids))
    assert {href[1:] for href in shown.values("href") if href.startswith("#")} <= set(ids)


def test_no_model_speaks_for_an_incomplete_review():
    review = replace(reviews.busy(), verdict="incomplete", coverage=Coverage(missed=[Skipped("a.py", "too large")]))
    assert "paid twice" not in page(review).text("verdict")
    assert "Refunds can" not in page(replace(review, findings=[], fix_order=[])).text("verdict")


@pytest.mark.parametrize(
    ("review", "section", "words"),
    [
        (reviews.busy, "findings", ["still open", "Accepted Seen.", "its quote is not in the code", "key is logged"]),
        (reviews.busy, "contradictions", ["the library checks it", "codex refuted it"]),
        (reviews.busy, "requirements", ["missing R2", "codex says implemented"]),
        (reviews.busy, "coverage", ["2 Carried over", "uv.lock lock file", "api/auth.py:4 an API key"]),
        (reviews.busy, "panel", ["examiners", "judge", "1 min 30 s", "cost unknown"]),
        (reviews.failed, "failures", ["Not logged in", "'urgent'", "were not JSON", "the CPU", "ollama/stderr.log"]),
        (reviews.plan, "opinions", ["medium risk", "Each step can ship alone", "Say how to roll"]),
        (reviews.dry, "estimates", ["12,400", "at the flat rate", "$0.18"]),
    ],
)
def test_each_section_holds_its_facts(review, section, words):
    text = page(review()).text(section)
    assert [word for word in words if word not in text] == []


def test_fixes_are_listed_in_the_judges_order():
    review = reviews.busy()
    text = page(replace(review, fix_order=review.fix_order[::-1])).text("verdict")
    assert text.index("no docstring") < text.index("rounded twice") < text.index("recorded as paid")


def test_the_grid_tells_silence_from_finding_nothing():
    marks = [attrs["aria-label"] for tag, attrs in page(reviews.busy()).elements if tag == "i" and "role" in attrs]
    assert marks[:7] == ["upheld", "raised", "raised", "did not answer", "raised", "refuted", "did not answer"]


def test_code_is_shown_in_order_with_removed_lines_in_place():
    finding = reviews.finding(
        "aaaaaa",
        "high",
        "Gone",
        code=[CodeLine(8, "-", "removed")],
        context=[CodeLine(7, " ", "before"), CodeLine(8, " ", "after")],
    )
    assert "7 before removed 8 after" in page(reviews.result([finding])).text("findings")


def test_a_source_gets_its_own_line_only_when_it_adds_something():
    finding = reviews.finding("aaaaaa", "high", "A race", ("codex", "gemini"))
    first, second = finding.sources
    finding = replace(finding, sources=[first, replace(second, title="No lock", file="b.py", line=3)])
    text = page(reviews.result([finding])).text("findings")
    assert "gemini raised it as high at b.py:3 : No lock" in text
    assert "codex raised it" not in text


def test_merged_findings_need_no_coverage():
    shown = page(reviews.result(reviews.busy().findings, coverage=Coverage(), kind="merge"))
    assert "Merged findings" in shown.text("verdict")
    assert "coverage" not in shown.sections


def test_a_report_can_be_shared_without_giving_away_a_home_folder():
    assert "/home/" not in report_html(reviews.busy())


@pytest.mark.parametrize(
    ("text", "markup"),
    [
        ("Use `a < b`.", "<p>Use <code>a &lt; b</code>.</p>"),
        ("```\nif x:\n    y\n```", "<pre><code>if x:\n    y</code></pre>"),
        ("`<a>`, ``b ` c`` and `d", "<p><code>&lt;a&gt;</code>, <code>b ` c</code> and `d</p>"),
        ("`<a>`, `b` and `c", "<p><code>&lt;a&gt;</code>, <code>b</code> and `c</p>"),
        ("- old\n+ new", "<p>- old<br>\n+ new</p>"),
        ("**Not** __init__, *a or b*", "<p><strong>Not</strong> __init__, *a or b*</p>"),
        ("`x` [a](http://b) ![c](d) <http://e>\n", "<p><code>x</code> [a](http://b) ![c](d) &lt;http://e&gt;</p>"),
        ("# `x` &#x202e; \\d\0 <b>\n", "<p># <code>x</code> &amp;#x202e; \\d\\x00 &lt;b&gt;</p>"),
    ],
)
def test_markdown_gives_code_its_look_and_nothing_else_a_meaning(text, markup):
    assert blocks(text).strip() == markup


@pytest.mark.parametrize(
    "text", ["- " * 60 + "`deep`", "".join(f"{'  ' * n}- a\n" for n in range(60)) + " " * 120 + "- deep"]
)
def test_no_text_is_lost_in_a_deep_list(text):
    assert "deep" in blocks(text)


PIECES = [
    *("<script>", "</script>", "</style>", "</title>", "<img src=x onerror=a>", "<!--", "-->", '"', "'", " onload=a "),
    *("[a](javascript:a)", "![a](//b/c)", "<https://a.invalid>", "[a]: b", "&lt;", "{{ 7 * 7 }}", "../", "//"),
    *(
        "`",
        "```",
        "**",
        "_",
        "\n",
        "\n\n",
        "- ",
        "7. ",
        "# ",
        "\\",
        "\r",
        "\0",
        "\x1b[2J",
        "\u202e",
        "\u2066",
        "\ud800",
    ),
]


@pytest.fixture(scope="module")
def harmless():
    return page(reviews.saying("x")).skeleton


@settings(max_examples=60)
@given(text=st.lists(st.sampled_from(PIECES) | st.text(max_size=3), min_size=1, max_size=10).map("".join))
def test_hostile_text_adds_no_markup_and_hides_no_character(harmless, text):
    markup = report_html(reviews.saying(f"{text}x"))
    shown = Parsed(markup)
    assert shown.skeleton == harmless
    assert all(href.startswith(("#", "./")) or href == "data:," for href in shown.values("href"))
    assert printable(markup).encode().decode() == markup


def test_the_libraries_load_at_warm_up_and_not_before():
    script = (
        "import sys; from crosscheck.reviews.documents.html import warm_up\n"
        "loaded = lambda: print('jinja2' in sys.modules, 'markdown_it' in sys.modules)\n"
        "loaded(); warm_up(); loaded()"
    )
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert printed.splitlines() == ["False False", "True True"]
