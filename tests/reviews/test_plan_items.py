import pytest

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
def test_requirements_as_people_write_them(plan, ids, first):
    items = plan_items("plan.md", plan)
    assert ([item.id for item in items], items[0].text) == (ids, first)
