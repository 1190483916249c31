"""Changing one value in JSON with comments, against the standard parser on the same data."""

import copy
import json
import re

from hypothesis import given
from hypothesis import strategies as st

from crosscheck.cli.installing import jsonc

NAMES = st.sampled_from(["a", "b", '"}', "//", "é"])
SCALARS = st.sampled_from([1, True, "/* x */", ",}", "\\", "http://x", [], [1, {"a": "]"}]])
TABLES = st.dictionaries(NAMES, st.recursive(SCALARS, lambda inner: st.dictionaries(NAMES, inner), max_leaves=4))
GAPS = ["", "", " ", "\n  ", "\r\n\t", ' // note, "}\n', "/* note, \n} */"]


def spelt(value, random):
    def gap():
        return random.choice(GAPS)

    if not isinstance(value, dict):
        return json.dumps(value)
    members = [f"{gap()}{json.dumps(name)} :{spelt(inner, random)}{gap()}" for name, inner in value.items()]
    return "{" + ",".join(members) + (random.choice(["", ","]) if members else "") + gap() + "}"


@given(TABLES, st.lists(NAMES, min_size=1, max_size=3), st.none() | SCALARS | TABLES, st.randoms(use_true_random=False))
def test_only_the_one_value_changes(data, key, value, random):
    text = random.choice(GAPS) + spelt(data, random) + random.choice(GAPS)
    assert jsonc.loads(text) == data
    table = expected = copy.deepcopy(data)
    for name in key[:-1]:
        table = table.get(name, {}) if value is None else table.setdefault(name, {})
        if not isinstance(table, dict):
            return
    replaced = table.pop(key[-1], None)
    table |= {} if value is None else {key[-1]: value}

    changed = jsonc.with_change(text, tuple(key), value)
    assert jsonc.loads(changed) == expected
    assert isinstance(replaced, dict) or re.findall("note,", changed) == re.findall("note,", text)
