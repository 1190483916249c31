"""The HTML report in real Chromium, opened from a file as a user would."""

import os

import pytest
from playwright.sync_api import expect

from crosscheck.reviews.documents.html import report_html
from tests.browser import reviews
from tests.browser.chromium import MISSING, PROGRAM, chromium

pytestmark = pytest.mark.skipif(PROGRAM is None and not os.environ.get("CI"), reason=MISSING)
expect.set_options(timeout=30_000)

PHONE = {"width": 360, "height": 740}
HOSTILE = (
    "</title></style></script></code>\"'><script>document.title = 'ran'</script>"
    "<img src=beacon.png onerror=\"document.title = 'ran'\"> [link](beacon.html) ![image](beacon.png) "
    "<iframe src=beacon.html></iframe> `<b>` \u202edesrever\x1b[2J"
)


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session: while Playwright runs, no other test can start an event loop."""
    assert PROGRAM, MISSING
    with chromium() as running:
        yield running


@pytest.fixture
def show(browser, tmp_path):
    """Opens a review's report. Whatever a test does there, the page may fetch nothing and log no error."""
    path, pages, surprises = tmp_path / "index.html", [], []

    def open_report(review, fragment="", **options):
        path.write_text(report_html(review), encoding="utf-8")
        page = browser.new_page(**options)
        page.on("request", lambda request: request.url.startswith(path.as_uri()) or surprises.append(request.url))
        page.on("pageerror", surprises.append)
        page.on("console", lambda message: surprises.append(message.text))
        page.goto(path.as_uri() + fragment)
        pages.append(page)
        return page

    yield open_report
    for page in pages:
        page.close()
    assert surprises == []


def listed(page):
    ids = page.locator(".finding").evaluate_all("all => all.filter(it => it.checkVisibility()).map(it => it.id)")
    return [id_.removeprefix("finding-") for id_ in ids]


def test_filters_narrow_the_findings_and_combine(show):
    page = show(reviews.busy())
    everything = listed(page)
    page.click(".chips .high")
    assert listed(page) == ["7be310", "c01d55", "0b77aa", "f1f1f1"]
    page.click(".chips .critical")
    page.select_option("#state", "open")
    assert listed(page) == ["4f2a91", "7be310", "c01d55"]
    expect(page.get_by_role("heading", name="Set aside")).to_be_hidden()
    page.select_option("#reviewer", label="gemini (4)")
    assert listed(page) == ["4f2a91", "c01d55"]
    page.fill("#search", "PAID failed")
    assert listed(page) == ["c01d55"]
    expect(page.get_by_role("status")).to_have_text("Showing 1 of 10")
    page.fill("#search", "nowhere to be found")
    expect(page.locator("#no-match")).to_be_visible()
    page.click("#clear")
    assert listed(page) == everything
    for state, found in {
        "contested": "7be310",
        "still_open": "4f2a91",
        "rejected": "62c3e1",
        "fixed": "f1f1f1",
    }.items():
        page.select_option("#state", state)
        assert listed(page) == [found]


def test_the_keyboard_is_enough(show):
    page = show(reviews.busy())
    for key in "jjjk":
        page.keyboard.press(key)
    expect(page.locator("#finding-7be310 summary")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#finding-7be310 .body")).to_be_hidden()
    page.keyboard.type("/check_expiry k")
    expect(page.locator("#search")).to_have_value("check_expiry k")
    assert listed(page) == ["7be310"]
    for key in ("Escape", "Shift+Tab", "Shift+Tab", "Shift+Tab", "Space"):
        page.keyboard.press(key)
    assert listed(page) == ["e9b6f8"]


def test_a_link_reaches_a_finding_that_is_folded_or_filtered_out(show):
    page = show(reviews.busy(), "#finding-62c3e1")
    expect(page.locator("#finding-62c3e1 .code")).to_be_in_viewport()
    for _ in range(2):
        page.click(".chips .info")
        page.locator("#grid").get_by_text("Gateway errors").click()
        expect(page.locator("#finding-0b77aa .code")).to_be_in_viewport()


def test_hostile_text_stays_text_even_without_the_policy(show):
    page = show(reviews.saying(HOSTILE), bypass_csp=True)
    page.click("#unfold")
    visible = HOSTILE.replace("\u202e", "\\u202e").replace("\x1b", "\\x1b")
    expect(page.locator("#finding-aaaaaa .line.cited .string").first).to_be_attached()
    assert page.text_content("#finding-aaaaaa .line.cited code") == visible
    assert page.text_content("#finding-aaaaaa .title") == visible.replace("`", "")
    assert page.title() == f"Needs fixes · {visible} · crosscheck"
    assert page.locator("img, iframe, a[href^=beacon]").count() == 0
    assert page.locator("script").count() == 1
    page.select_option("#reviewer", index=1)
    assert listed(page) == ["aaaaaa", "bbbbbb", "cccccc"]


def test_the_policy_would_stop_markup_that_got_through(browser, tmp_path):
    (tmp_path / "beacon.js").write_text("document.title = 'ran'")
    (tmp_path / "beacon.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>')
    smuggled = "<script>document.title = 'ran'</script><script src=beacon.js></script><img src=beacon.svg>"
    path = tmp_path / "index.html"
    path.write_text(report_html(reviews.clean()).replace("<main>", f"<main>{smuggled}"), encoding="utf-8")
    with browser.new_page() as page:
        page.goto(path.as_uri())
        assert page.title().startswith("Approve")
        assert page.evaluate("document.images[0].naturalWidth") == 0


@pytest.mark.parametrize(
    "review", [reviews.busy(), reviews.failed(), reviews.saying("W" * 300)], ids=["busy", "failed", "long"]
)
def test_nothing_overflows_a_phone(show, review):
    page = show(review, viewport=PHONE)
    # Cards clip what is in them and skip layout off screen, so the page's own width would not tell.
    too_wide = page.evaluate(
        """() => {
            for (const each of document.querySelectorAll("details")) each.open = true;
            for (const each of document.querySelectorAll(".finding, article")) each.style.contentVisibility = "visible";
            return [...document.querySelectorAll("html, .verdict, .finding, .code, article, .files")]
                .filter(each => each.scrollWidth > each.clientWidth).map(each => each.className || each.tagName);
        }"""
    )
    assert too_wide == []


def test_it_follows_the_system_theme_until_told_otherwise(show):
    page = show(reviews.clean(), color_scheme="dark")

    def is_dark():
        return page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] < 128")

    assert is_dark()
    page.click("#theme")
    assert not is_dark()
    page.click("#theme")
    assert is_dark()
    page.emulate_media(media="print")
    assert not is_dark()


def test_it_reads_and_prints_without_javascript(show):
    page = show(reviews.busy(), java_script_enabled=False)
    expect(page.get_by_role("heading", level=1)).to_have_text("Blocked")
    expect(page.locator("#finding-4f2a91 .code")).to_be_visible()
    expect(page.locator("#filters")).to_be_hidden()
    expect(page.locator("#finding-62c3e1 .code")).to_be_hidden()
    page.emulate_media(media="print")
    assert page.evaluate("[...document.querySelectorAll('.body, .files ul')].every(each => each.checkVisibility())")


def test_a_thousand_findings_stay_usable(show):
    page = show(reviews.huge())
    expect(page.locator("h1")).to_be_in_viewport()
    expect(page.locator(".facts")).to_be_in_viewport()
    assert page.locator(".finding[open]").count() == 20
    page.click(".chips .info")
    assert len(listed(page)) == 200
    page.fill("#search", "module_999.py")
    for key in ("Enter", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#finding-0003e7 .code")).to_be_in_viewport()
    expect(page.locator("#tally")).to_have_text("Showing 1 of 1,000")
