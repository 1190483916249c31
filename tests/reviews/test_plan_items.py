import pytest
from hypothesis import given
from hypothesis import strategies as st

from crosscheck import CrosscheckError
from crosscheck.reviews.briefing.plan_items import plan_items


@pytest.mark.parametrize(
    ("plan", "ids", "first"),
    [
        ("# Login\n## AUTH-01: Lock out\n- after five\n## AUTH-02: Reset\n", ["AUTH-01", "AUTH-02"], "Lock out"),
        (
            "## Requirements\n| Id | What |\n|---|---|\n| A-1 | Lock out |\n| A-2 | Reset |\n",
            ["A-1", "A-2"],
            "Lock out",
        ),
        ("# Plan\n## Step 1: Lock out\nSome prose.\n## Step 2: Reset\n", ["R1", "R2"], "Step 1: Lock out"),
        ("- setup\n<success_criteria>\n- Lock out\n</success_criteria>\n- later\n", ["R1"], "Lock out"),
        (
            "## Background\n- old\n## Done when\n- Lock out\n  - soon\n## Out of scope\n- SSO\n",
            ["R1"],
            "Lock out - soon",
        ),
    ],
)
def test_requirements_keep_their_own_ids(plan, ids, first):
    items = plan_items("plan.md", plan)
    assert ([item.id for item in items], items[0].text) == (ids, first)


@pytest.mark.parametrize(
    ("text", "items"),
    [
        (
            "1. One\n2) Two\n   - nested\n\n```\n- code\n```\n* Three",
            [("R1", "One"), ("R2", "Two - nested"), ("R3", "Three")],
        ),
        ("- **AUTH-01**: Log in\n- [x] AUTH-02 Log out", [("AUTH-01", "Log in"), ("AUTH-02", "Log out")]),
        ("REQ-1: Log in\nREQ-2: Log out", [("REQ-1", "Log in"), ("REQ-2", "Log out")]),
        (
            "---\ntags:\n- a\n---\n# Plan\nAdd search\nby name.\n\nThen paging.",
            [("R1", "Add search by name."), ("R2", "Then paging.")],
        ),
        ("## Steps\n- Do it\n## Acceptance criteria\n### API\n- It works\n## Notes\n- Hm", [("R1", "It works")]),
    ],
)
def test_requirements_as_people_write_them(text, items):
    assert [(item.id, item.text) for item in plan_items("plan.md", text)] == items


@given(
    st.lists(st.sampled_from(["- a", "  b", "# c", "1. R1: d", "", "```", "## Requirements", "e", "---", "# Notes"]))
)
def test_any_plan_gives_distinct_requirements_on_real_lines_or_a_clear_error(lines):
    try:
        items = plan_items("plan.md", "\n".join(lines))
    except CrosscheckError as error:
        assert "No requirement" in error.message
    else:
        assert len({item.id for item in items}) == len(items) and all(
            item.text[0] in lines[item.line - 1] for item in items
        )


@pytest.mark.parametrize(
    "plan",
    [
        "# PROJ-123: Login\n## Requirements\n- One\n- Two",
        "# ADR-7: Login\n## FR-1: One\n## FR-2: Two",
        "# Plan\n## S3 bucket\n- One\n## UTF-8 names\n- Two",
        "## Requirements\n### S3 bucket\n- One\n### Deferred payments\n- Two\n### Deferred\n- No",
        "## Search criteria\n- One\n## Update requirements.txt\n- Two",
        "# Work\n- One\n- Two\n# Out of scope\n- No",
        "Requirements\n------------\na) One\nb) Two\n\nRisks\n-----\n- No",
        "-\xa0One\n-\xa0Two\n##\xa0Non\xa0goals\n- No",
        "## Requirements\n1.1 One\n1.2 Two",
        "**REQ-AUTH-1: One**\nWhy.\n\n**REQ-AUTH-2: Two**\nWhy.",
        "- One\n\n```inline```\n\n- Two",
        "- One\n````md\n```\n- No\n```\n````\n- ```\n  no\n  ```\n- Two",
        "<!-- For example:\n- No\n-->\n- One\n- Two",
        "--- \ntags:\n- No\n--- \n- One\n- Two",
    ],
)
def test_nothing_in_a_plan_hides_its_requirements_or_passes_for_one(plan):
    assert [item.text for item in plan_items("plan.md", plan)] == ["One", "Two"]


def test_a_step_is_one_among_others_and_an_item_keeps_its_wrapped_lines():
    steps = plan_items("plan.md", "## Step 1: Build\n- a\n## Step 2: Run the acceptance tests\n- b")
    assert [item.text for item in steps] == ["Step 1: Build", "Step 2: Run the acceptance tests"]
    (item,) = plan_items("plan.md", "- Log each of\n  these notes:\n  - time")
    assert item.text == "Log each of these notes: - time"
