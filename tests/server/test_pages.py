"""Results that are too long for a host."""

import json
import re

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from crosscheck.engine.paging import paginate, size
from harness.model_server import Reply, opinion
from tests.samples import DIVISION
from tests.server.hosts import ask, hosting

NOTE = r"\[cut: [^\]]* on later pages\]"


def joined(first, rests):
    """As docs/server.md tells a client to."""
    whole = {"": json.loads(json.dumps(first))}
    for rest in rests:
        *above, key = ["", *rest["path"]]
        parent = whole
        for step in above:
            parent = parent[step]
        start, shown = rest["start"], parent[key]
        if isinstance(shown, dict):
            assert re.fullmatch(NOTE, shown.pop("[cut]")) and len(shown) == start
            shown.update(rest["value"])
        else:
            assert re.fullmatch(NOTE, shown[start:] if isinstance(shown, str) else shown[start])
            parent[key] = shown[:start] + rest["value"]
    return whole[""]


async def read_all(client, first):
    notice = first.pop("shortened")
    later = [await ask(client, "job", job_id=notice["job_id"], page=page) for page in range(2, notice["pages"] + 1)]
    assert all(size(page) <= 8000 for page in [first, *later])
    assert "no page" in (await ask(client, "job", job_id=notice["job_id"], page=notice["pages"] + 1))["error"]
    return joined(first, [rest for page in later for rest in page["continued"]])


texts = st.builds(lambda text, times: text * times, st.text(max_size=4), st.sampled_from([1, 40, 900, 5000]))
values = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | texts,
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(st.text("abc", min_size=1, max_size=8), inner, max_size=4)
        | st.builds(lambda item: [item] * 20 if size(item) < 5000 else [item], inner)
        | st.builds(lambda item: {f"k{n}": item for n in range(60 if size(item) < 1000 else 1)}, inner)
    ),
    max_leaves=8,
)


@settings(max_examples=60)
@given(values, values)
def test_pages_fit_lose_nothing_and_keep_the_short_fields(one, other):
    result = {"one": one, "verdict": "blocked", "other": other, "warnings": ["Mind."]}
    first, later = paginate(result, 8000)
    assert max(map(size, [first, *later])) <= 8000
    assert (first["verdict"], first["warnings"], bool(later)) == ("blocked", ["Mind."], size(result) > 8000)
    assert joined(first, [json.loads(msgspec.json.encode(rest)) for page in later for rest in page]) == result


def test_a_cut_list_says_how_many_failures_it_hides():
    checks = [{"id": number, "passed": number < 997} for number in range(1000)]
    assert ", 3 of them failed," in paginate({"results": checks}, 8000)[0]["results"][-1]


def test_every_panelist_is_on_the_first_page_and_the_rest_follows(panel, configure, call):
    configure("max_result_bytes = 8000")
    long = "".join(f"Point {number} — é.\n" for number in range(900))
    panel.respond = lambda call: Reply("No.", status=401) if call.vendor == "gemini" else Reply(long)

    async def script(client):
        first = await ask(client, "confer", question="q")
        assert next(iter(first)) == "shortened" and first["answers"][2]["error_kind"] == "auth"
        assert all(answer["response"].startswith("Point 0") for answer in first["answers"][:2])
        return first["shortened"]["job_id"], await read_all(client, first)

    job_id, whole = hosting(script)
    assert whole["answers"][1]["response"] == long.strip() and call("job", job_id).result == whole


def test_a_long_review_keeps_its_verdict_and_starts_with_the_worst(panel, empty_repo, configure):
    configure("max_result_bytes = 8000")
    empty_repo.commit({"README.md": "A shop.\n"})
    empty_repo.write({f"m{n}.py": f"value_{n} = 1 / 0\n" for n in range(30)})
    places = [{"file": f"m{n}.py", "line": 1, "quote": f"value_{n} = 1 / 0", "severity": "low"} for n in range(30)]
    places[-1]["severity"] = "critical"
    panel.respond = lambda call: opinion(*(DIVISION | place | {"title": f"Bug {place['file']}"} for place in places))

    async def script(client):
        first = await ask(client, "review", providers="openai", skip_judge=True)
        return first, await read_all(client, first)

    first, whole = hosting(script)
    assert first["findings"][0]["file"] == "m29.py" and re.fullmatch(NOTE, first["findings"][-1])
    assert (first["verdict"], len(whole["findings"])) == (whole["verdict"], 30)


def test_an_error_that_holds_long_work_is_paged_and_stays_an_error(panel, configure):
    configure("max_result_bytes = 8000\ncircuit_breakers.max_call_cost_usd = 1")
    panel.respond = lambda call: Reply("word " * 4000, completion_tokens=1_000_000)

    async def script(client):
        first = await ask(client, "debate", topic="q")
        again = await ask(client, "job", job_id=first["shortened"]["job_id"])
        assert first["error_code"] == again["error_code"] == "CIRCUIT_BREAKER_TRIPPED" and "shortened" in again
        return await read_all(client, first)

    assert hosting(script)["transcript"][0]["response"].count("word") == 4000


def test_a_list_of_thousands_comes_back_whole_and_in_order():
    result = {"findings": [{"id": number, "title": "x" * (number % 90)} for number in range(3000)]}
    first, later = paginate(result, 8000)
    assert joined(first, [json.loads(msgspec.json.encode(rest)) for page in later for rest in page]) == result
