"""The pure pieces of `orchestrate`: validation, scheduling and signals."""

import json
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crosscheck.tools.building.orchestrating.graph import ASSUMED_TOKENS, Node, depth, problems
from crosscheck.tools.building.orchestrating.schedule import Schedule
from crosscheck.tools.building.orchestrating.signals import Rejected, read_signals, without_signals


@st.composite
def graphs(draw, cyclic=False):
    size = draw(st.integers(1, 9))
    nodes = []
    for n in range(size):
        others = draw(st.lists(st.integers(0, size - 1), max_size=3))
        depends_on = [f"n{other}" for other in others if cyclic or other < n]
        nodes.append(Node(f"n{n}", "Do it.", draw(st.sampled_from(list(ASSUMED_TOKENS))), None, depends_on))
    return draw(st.permutations(nodes))


@given(graphs(cyclic=True))
def test_a_graph_is_refused_just_when_a_node_can_reach_itself(nodes):
    reach = {node.id: set(node.depends_on) for node in nodes}
    for _ in nodes:
        reach = {id_: seen.union(*(reach[each] for each in seen)) for id_, seen in reach.items()}
    assert bool(problems(nodes)) == any(id_ in seen for id_, seen in reach.items())


@given(graphs(), st.integers(1, 4), st.randoms(use_true_random=False))
def test_the_ready_node_with_the_longest_path_ahead_is_always_next(nodes, slots, random):
    @cache
    def ahead(id_):
        own = next(ASSUMED_TOKENS[node.difficulty].completion for node in nodes if node.id == id_)
        return own + max((ahead(node.id) for node in nodes if id_ in node.depends_on), default=0)

    schedule, waiting, running, finished = Schedule(nodes), list(nodes), [], set()
    while waiting or running:
        while len(running) < slots:
            ready = [node for node in waiting if finished.issuperset(node.depends_on)]
            taken = schedule.take()
            assert taken == max(ready, key=lambda node: ahead(node.id), default=None)
            if taken is None:
                break
            waiting.remove(taken)
            running.append(taken)
        done = running.pop(random.randrange(len(running)))
        finished.add(done.id)
        schedule.finish(done)
    assert schedule.take() is None


def test_a_long_chain_needs_no_recursion():
    chain = [Node(f"n{n}", "Do it.", "low", None, [f"n{n + 1}"] * (n < 19_999)) for n in range(20_000)]
    assert (problems(chain), depth(chain), Schedule(chain).take().id) == ([], 20_000, "n19999")
    (problem,) = problems([*chain[:-1], Node("n19999", "Do it.", "low", None, ["n0"])])
    assert "cycle" in problem and len(problem) < 200


PIECES = ["<signals>", "</signals>", "<sig", "nals>", '{"add_nodes":', "[", "]", "}", "{}", "text", "\n", "<SIGNALS>"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_nothing_that_is_passed_on_can_be_read_as_a_signal(reply):
    assert all(isinstance(each, Rejected) for each in read_signals("a", reply, ""))
    assert read_signals("a", without_signals(reply), "") == []


ASKED = {"id": "more", "task": 'Say "more"\nin café.', "difficulty": "low"}


@pytest.mark.parametrize("closing", ["</signals>", ""])
def test_a_signal_ends_a_reply(closing):
    reply = f"Work.\n\n<signals>{json.dumps({'add_nodes': [ASKED | {'provider': 'xai'}]})}{closing}"
    assert (without_signals(reply), read_signals("a", reply, "")) == ("Work.", [Node(**ASKED)])


@pytest.mark.parametrize(
    "copy", [json.dumps(ASKED, indent=2), json.dumps(dict(reversed(ASKED.items())) | {"id": "other"})]
)
@pytest.mark.parametrize("escaped", [True, False])
def test_a_quoted_signal_is_known_however_it_is_laid_out(copy, escaped):
    shown = f"<signals>{json.dumps({'add_nodes': [ASKED]}, ensure_ascii=escaped)}</signals>"
    (refused,) = read_signals("a", f'Work.<signals>{{"add_nodes":[{copy}]}}</signals>', shown)
    assert refused.reason == "it is quoted from the input"
