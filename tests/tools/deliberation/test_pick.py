import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crosscheck.tools.deliberation.scoring import Card, Criterion, Option, Score, Scoresheet
from harness.model_server import Reply, says

CHOICE = {"options": ["redis", {"name": "postgres"}], "criteria": [{"name": "cost", "weight": 3}, "speed"]}


def scoring(overall=0.8, **by_option):
    return says(
        options=[
            {
                "option": option,
                "overall": overall,
                "scores": [{"criterion": name, "score": s} for name, s in scores.items()],
            }
            for option, scores in by_option.items()
        ]
    )


def test_the_sums_against_values_worked_out_on_paper(panel, call):
    replies = {
        "anthropic": scoring(0.5, redis={"cost": 0.2, "speed": 1.0}, postgres={"cost": 0.9, "speed": 0.5}),
        "openai": scoring(0.7, Redis={"Cost": 0.4, "speed": 0.8}, postgres={"cost": 0.7, "speed": 7}),
        "gemini": scoring(0.9, redis={"cost": 0.9, "colour": 1}, mongo={"cost": 1, "speed": 1}),
    }
    panel.respond = lambda asked: replies[asked.vendor]
    result = call("pick", "Which store?", **CHOICE)
    # postgres: (3 * 0.8 + 0.5) / 4. redis: (3 * 0.5 + 0.9) / 4.
    assert [(r.rank, r.option, r.weighted_score, r.mean_overall, r.n_provider_scores) for r in result.ranking] == [
        (1, "postgres", 0.725, 0.6, 2),
        (2, "redis", 0.6, 0.7, 3),
    ]
    # The root of (0.09 + 0.01 + 0.16) / 3.
    assert [(d.option, d.criterion, d.stddev, d.spread) for d in result.dissent_deltas] == [
        ("redis", "cost", 0.2944, 0.7),
        ("redis", "speed", 0.1, 0.2),
        ("postgres", "cost", 0.1, 0.2),
    ]


def test_ties_go_by_name_and_an_option_that_nobody_scored_is_last_and_said(panel, call):
    panel.respond = lambda asked: scoring(c={"cost": 0}, b={"cost": 0})
    result = call("pick", "Which?", options=["c", "a", "b"], criteria="cost")
    assert [(r.option, r.weighted_score) for r in result.ranking] == [("b", 0), ("c", 0), ("a", None)]
    assert result.outcome == "incomplete" and "a on cost" in result.warnings[0]
    assert result.warnings[1].startswith("b and c tie for first place")


@pytest.mark.parametrize("scores", [{"cost": 8}, {"cost": 8, "speed": 1}])
def test_no_valid_score_at_all_is_an_error(panel, refusal, scores):
    panel.respond = lambda asked: scoring(redis=scores)
    assert refusal("pick", "Which?", **CHOICE).code == "ALL_PROVIDERS_FAILED"


CLEAR = {"redis": {"cost": 0.2, "speed": 0.2}, "postgres": {"cost": 0.9, "speed": 0.9}}


@pytest.mark.parametrize(
    ("second", "stops"),
    [
        (scoring(0.7, **CLEAR), True),
        (scoring(0.69, **CLEAR), False),
        (scoring(1, redis=CLEAR["postgres"], postgres=CLEAR["redis"]), False),
        (scoring(1, redis=CLEAR["postgres"], postgres=CLEAR["postgres"]), False),
        (scoring(1, postgres=CLEAR["postgres"]), False),
        (Reply(status=401), False),
    ],
)
def test_it_stops_early_only_on_a_clear_shared_favourite(panel, call, second, stops):
    panel.respond = lambda asked: second if asked.vendor == "openai" else scoring(0.9, **CLEAR)
    result = call("pick", "Which?", early_stop=True, **CHOICE)
    assert (result.early_stopped, bool(panel.calls_for(vendor="gemini"))) == (stops, not stops)


def test_the_command_takes_names_json_and_files(panel, cli, tmp_path):
    (tmp_path / "c.json").write_text(json.dumps(CHOICE["criteria"], indent=1), encoding="utf-8-sig", newline="\r\n")
    panel.respond = lambda asked: scoring(**CLEAR)
    ran = cli(
        "pick", "Which?", "--option", "redis", "--option", '{"name": "postgres"}', "--criterion", f"@{tmp_path}/c.json"
    )
    assert ran.code == 0 and ran.out.startswith(" 1. postgres")


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"options": ["a", " A"]}, "same name"),
        ({"options": ["a"]}, "options"),
        ({"criteria": [{"name": "cost", "weight": 0}]}, "weight of 0"),
        ({"criteria": [{"name": "cost", "wieght": 2}]}, "wieght"),
        ({"criteria": ['{"name": cost}']}, "not valid JSON"),
    ],
)
def test_bad_choices_are_named(panel, refusal, change, said):
    assert said in refusal("pick", "Which?", **CHOICE | change).message


@given(st.lists(st.dictionaries(st.sampled_from("abc"), st.floats(0, 1), min_size=1), min_size=1, max_size=5))
def test_the_order_of_the_panel_does_not_matter_and_a_total_stays_within_its_scores(panel_scores):
    def ranking(scores):
        cards = {str(n): [Card(o, [Score("x", s)]) for o, s in own.items()] for n, own in enumerate(scores)}
        return Scoresheet(cards, list(map(Option, "abc")), [Criterion("x", 2)]).ranking()

    assert ranking(panel_scores) == ranking(panel_scores[::-1])
    for each in ranking(panel_scores):
        given_ = [round(own[each.option], 4) for own in panel_scores if each.option in own]
        assert min(given_) <= each.weighted_score <= max(given_) if given_ else each.weighted_score is None
