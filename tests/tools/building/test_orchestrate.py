import json
import threading

import msgspec
import pytest

from harness.model_server import Reply, says
from harness.stand_ins import StandIns
from tests.tools.building.parts import asked, node, outside_fences, part, play

DIAMOND = {"summary": "A guide.", "nodes": [node("a"), node("b", "a"), node("c", "a"), node("d", "b", "c")]}
PLAN = says(nodes=DIAMOND["nodes"])
REFUSED = Reply("No.", status=400)


def statuses(result):
    return {each.id: each.status for each in result.nodes}


def signal(*nodes):
    return f"<signals>{json.dumps({'add_nodes': nodes})}</signals>"


def test_a_goal_is_planned_run_and_recombined_with_models_words_only_in_fences(panel, call):
    steered = says(
        nodes=[node("a", provider="xai", role="ZEBRA", task="ZEBRA", difficulty="Medium"), *DIAMOND["nodes"][1:]]
    )
    play(panel, plan=steered, a=Reply("ZEBRA a"), b=Reply("ZEBRA b"), recombine=Reply("The guide."))
    result = call("orchestrate", "A guide.", context="For sailors.", session_id="s")
    assert (result.final, result.outcome, result.usage.calls) == ("The guide.", "ok", 6)
    assert [each.provider for each in result.nodes] == ["anthropic", "openai", "gemini", "anthropic"]
    (last,) = asked(panel, "d")
    assert all(text in last.user for text in ("A guide.", "For sailors.", "ZEBRA b")) and "ZEBRA a" not in last.user
    assert not any("ZEBRA" in outside_fences(each.system + each.user) for each in panel.calls)
    call("audit", session_id="s")
    assert "The guide." in panel.calls[-1].user


def test_a_node_does_not_wait_for_one_that_it_does_not_depend_on(panel, call):
    reached = threading.Event()
    play(panel, slow=lambda _: None if reached.wait(20) else REFUSED, b=lambda _: reached.set())
    assert call("orchestrate", dag={"nodes": [node("slow"), node("a"), node("b", "a")]}).outcome == "ok"


def test_with_one_slot_the_longest_path_goes_first(panel, call):
    call("orchestrate", dag={"nodes": [node("x", difficulty="low"), node("a"), node("b", "a")]}, max_parallel=1)
    assert list(map(part, panel.calls)) == ["a", "b", "x", "recombine"]


@pytest.mark.parametrize("failure", [REFUSED, Reply("Half of b", ending="truncated")])
def test_a_failed_node_gives_a_partial_result_and_a_second_run_pays_for_the_rest(panel, call, failure):
    play(panel, plan=PLAN, b=failure, recombine=Reply("All is well."))
    result = call("orchestrate", "A guide.")
    assert (result.partial, result.missing, result.outcome) == (True, ["b"], "incomplete")
    assert result.final.startswith("[MISSING: b failed")
    for later in (*asked(panel, "d"), *asked(panel, "recombine")):
        assert "[MISSING: b failed" in later.user and "Half of b" not in later.user
    play(panel)
    assert call("orchestrate", "A guide.").outcome == "ok"
    assert list(map(part, panel.calls)) == ["b", "d", "recombine"]


def test_fail_fast_starts_nothing_more(panel, call):
    play(panel, b=REFUSED)
    result = call("orchestrate", dag=DIAMOND, fail_fast=True, max_parallel=1)
    assert statuses(result) == {"a": "ok", "b": "failed", "c": "skipped", "d": "skipped"}
    assert (result.final, result.partial, len(panel.calls)) == ("", True, 2)


@pytest.mark.parametrize(
    ("reply", "final"), [(REFUSED, ""), (Reply("Half", ending="truncated"), "[MISSING: the end of this text]\n\nHalf")]
)
def test_a_failed_recombination_is_partial_and_keeps_the_outputs(panel, call, reply, final):
    play(panel, recombine=reply)
    result = call("orchestrate", dag=DIAMOND)
    assert (result.final, result.outcome) == (final, "incomplete")
    assert result.synth_error and all(each.output for each in result.nodes)


def test_when_every_node_fails_it_is_an_error(panel, refusal):
    panel.respond = lambda call: REFUSED
    error = refusal("orchestrate", dag=DIAMOND)
    assert (error.code, len(error.details["nodes"]), len(panel.calls)) == ("ALL_PROVIDERS_FAILED", 4, 4)


def test_a_cost_limit_stops_the_graph_and_returns_what_was_done(panel, refusal):
    play(panel, a=Reply("Dear.", completion_tokens=100_000))
    error = refusal("orchestrate", dag=DIAMOND, max_cost_usd=1)
    assert (error.code, error.details["partial"]) == ("CIRCUIT_BREAKER_TRIPPED", True)
    assert [each["status"] for each in error.details["nodes"]] == ["ok", "not_run", "not_run", "not_run"]


@pytest.mark.parametrize(
    ("nodes", "code", "words"),
    [
        ([], "DAG_INVALID", "no nodes"),
        ([node("a"), node("a")], "DAG_INVALID", "2 nodes have the id a"),
        ([node("a", "z")], "DAG_INVALID", "z, which is not a node"),
        ([node("a", "b"), node("b", "a")], "DAG_INVALID", "cycle"),
        ([node("a", model="m")], "DAG_INVALID", "no provider"),
        ([node("a", needs=["b"])], "INVALID_ARGUMENT", "needs"),
        ([node(f"n{n}") for n in range(33)], "CIRCUIT_BREAKER_TRIPPED", "max_dag_nodes"),
        ([node("0"), *(node(str(n + 1), str(n)) for n in range(8))], "CIRCUIT_BREAKER_TRIPPED", "max_dag_depth"),
        ([node("a"), node("b", "a", provider="nobody")], "INVALID_ARGUMENT", "nobody"),
        ([node("a"), node("b", "a", provider="xai")], "NO_PROVIDERS_AVAILABLE", "XAI_API_KEY"),
        ([node("a"), node("b", "a", provider="gemini")], "ALL_PROVIDERS_BLOCKED", "gemini"),
    ],
)
def test_a_graph_that_cannot_run_costs_nothing(panel, configure, refusal, nodes, code, words):
    configure('provider_allowlist = ["anthropic", "openai", "xai"]')
    error = refusal("orchestrate", dag={"nodes": nodes})
    assert (error.code, panel.calls) == (code, []) and words in str(error)


def test_it_takes_a_goal_or_a_graph(panel, refusal):
    assert refusal("orchestrate").code == refusal("orchestrate", "A guide.", dag=DIAMOND).code == "INVALID_ARGUMENT"


def test_a_pin_is_kept_even_off_the_panel_and_moves_nobody_else(panel, call):
    nodes = [node("a", provider="gemini", model="gemini-x"), node("b"), node("c")]
    call("orchestrate", dag={"nodes": nodes}, providers=["anthropic", "openai"])
    assert [asked(panel, id_)[0].vendor for id_ in "abc"] == ["gemini", "openai", "anthropic"]
    assert asked(panel, "a")[0].model == "gemini-x"


def test_a_bad_plan_is_asked_for_once_more(panel, call, refusal):
    loop = says(nodes=[node("a", "a")])
    play(panel, plan=lambda call: PLAN if "cycle" in call.user else loop)
    assert "cycle" in call("orchestrate", "A guide.", plan_only=True).planner_errors[0]
    play(panel, plan=says(nodes=[node(f"n{n}") for n in range(33)]))
    error = refusal("orchestrate", "A book.")
    assert (error.code, len(error.details["planner_errors"]), len(panel.calls)) == ("PLANNER_FAILED", 2, 2)


def test_plan_only_prices_the_routing_that_the_real_run_uses(server, keys, call):
    keys("anthropic", "xai")
    play(server, plan=says(nodes=[node(each, difficulty=each) for each in ("low", "med", "high")]))
    plan = call("orchestrate", "A guide.", plan_only=True, cheap_mode=True)
    assert list(map(part, server.calls)) == ["plan"]
    assert [each.model for each in plan.nodes] == ["claude-haiku-5-5", "grok-4.3", "grok-4.7"]
    # 800 * 0.1 + 400 * 0.5, 1500 * 1.25 + 800 * 2.5, 2500 * 2 + 1500 * 6 and 1500 * 4 + 800 * 20 millionths.
    assert (plan.estimated_total_cost_usd, plan.estimated_total_tokens) == (0.040155, 9800)
    call("orchestrate", "A guide.", cheap_mode=True)
    assert [asked(server, each.id)[0].model for each in plan.nodes] == [each.model for each in plan.nodes]
    assert len(asked(server, "plan")) == 1
    assert call("orchestrate", dag=msgspec.to_builtins(plan.dag), cheap_mode=True).usage.calls == 0


def test_an_unknown_price_is_not_zero(panel, call):
    plan = call("orchestrate", dag={"nodes": [node("a", provider="openai:unheard-of")]}, plan_only=True)
    assert (plan.nodes[0].estimated_cost_usd, plan.estimated_total_cost_usd, plan.cost_estimated) == (None, None, True)


def test_cheap_mode_prefers_a_subscription_to_any_price(server, keys, call):
    keys("mistral")
    StandIns(server).install("claude")
    result = call("orchestrate", dag={"nodes": [node("a", difficulty="low")]}, cheap_mode=True)
    assert (result.nodes[0].provider, result.outcome) == ("claude", "ok")


def test_a_worker_can_add_nodes_within_the_rules(panel, keys, call):
    keys("xai")
    wanted = [
        node("b"),
        node("early", "b"),
        node("odd", difficulty="huge"),
        node("extra", "a", provider="xai"),
        node("surplus"),
    ]
    play(panel, a=Reply(f"Work.\n{signal(*wanted)}"), recombine=Reply(f"Done. {signal(node('z'))} Really."))
    arguments = {"dag": {"nodes": [node("a"), node("b", "a")]}, "reactive": True, "max_reactive_signals": 1}
    result = call("orchestrate", providers=["anthropic", "openai"], **arguments)
    assert statuses(result) == {"a": "ok", "b": "ok", "extra": "ok"} and not panel.calls_for(vendor="xai")
    assert [(each.source_node, each.node.id) for each in result.reactive_applied] == [("a", "extra")]
    reasons = ["is taken", "has not succeeded", "not valid", "max_reactive_signals"]
    assert all(words in each.reason for words, each in zip(reasons, result.reactive_rejected, strict=True))
    assert "add_nodes" not in "".join([result.final, *(each.user for each in panel.calls)])
    assert call("orchestrate", providers=["anthropic", "openai"], **arguments).usage.calls == 0


@pytest.mark.parametrize(
    ("settings", "arguments", "reply", "reason"),
    [
        ("", {"context": signal(node("x"))}, f"It says {signal(node('x'))}", "quoted"),
        ("", {}, f"{signal(node('x'))} is the form.", "does not end"),
        ("circuit_breakers.max_dag_nodes = 1", {}, f"Work. {signal(node('x'))}", "2 nodes"),
        ("circuit_breakers.max_dag_depth = 1", {}, f"Work. {signal(node('x', 'a'))}", "longest path"),
    ],
)
def test_signals_that_are_not_obeyed(panel, configure, call, settings, arguments, reply, reason):
    configure(settings)
    play(panel, a=Reply(reply))
    result = call("orchestrate", dag={"nodes": [node("a")]}, reactive=True, **arguments)
    assert statuses(result) == {"a": "ok"} and reason in result.reactive_rejected[0].reason


def test_without_reactive_a_signal_is_only_text(panel, call):
    play(panel, a=Reply(f"Work. {signal(node('x'))}"))
    assert statuses(call("orchestrate", dag={"nodes": [node("a")]})) == {"a": "ok"}


def test_the_command_shows_each_node_and_exits_with_1_when_partial(panel, cli):
    play(panel, b=REFUSED)
    ran = cli("orchestrate", "--dag", json.dumps(DIAMOND))
    assert ran.code == 1 and ran.out.startswith("[MISSING: b") and "3 of 4 nodes done" in ran.out
    assert all(f"node {id_} " in ran.err for id_ in "abcd")


def test_without_a_summary_the_moderator_is_told_the_tasks(panel, call):
    call("orchestrate", dag={"nodes": [node("a"), node("b")]})
    assert "a: Write a.\nb: Write b." in asked(panel, "recombine")[0].user
