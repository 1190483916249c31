from hypothesis import given

from crosscheck.reviews.documents.github import annotations
from crosscheck.reviews.finding import CodeLine, Severity
from tests.documents.hostile import hostile_text
from tests.documents.made_up import finding, review, review_full_of
from tests.documents.runner_log import commands


@given(hostile_text.filter(bool))
def test_hostile_text_is_never_a_command_or_a_property(text):
    log = annotations(review_full_of(text))
    assert [(each.name, list(each.properties)) for each in commands(log)] == [
        ("warning", ["title"]),
        *[("error", ["file", "line", "endLine", "title"])] * 2,
    ]
    assert len(log.splitlines()) == 3
    assert "\x1b" not in log


def test_text_and_places_survive_escaping():
    code = [CodeLine(3, "+", "a"), CodeLine(4, " ", "b"), CodeLine(5, "-", "c")]
    found = finding(file="a,b:c%0A.py", explanation="100%0A\nsure::", severity=Severity.MEDIUM, code=code)
    _, placed, placeless = commands(annotations(review(findings=[found, finding(file=None, severity=Severity.LOW)])))
    assert placed.name == "warning"
    assert placed.properties == {"file": "a,b:c%0A.py", "line": "3", "endLine": "4", "title": "crosscheck · medium"}
    assert "100%0A\nsure::" in placed.message
    assert (placeless.name, list(placeless.properties)) == ("notice", ["title"])


def test_an_incomplete_review_is_the_first_error_and_says_what_github_will_drop():
    first, *rest = commands(annotations(review(verdict="incomplete", findings=[finding()] * 12)))
    assert (first.name, first.properties["title"], len(rest)) == ("error", "crosscheck · incomplete", 12)
    assert "the log has 3 more" in first.message
