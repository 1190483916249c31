"""Merging findings from files, with no model."""

import json
import random
from itertools import accumulate

from benchmark.bench import Row

_REVIEWERS = 5
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]
_WORDS = random.Random(0).sample([a + b + c for a in _SYLLABLES for b in _SYLLABLES for c in "kmnrt"], 4000)
_AS_IN_PROSE = list(accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))


def _reworded(bug, reviewer):
    """Each reviewer takes most of its words from the bug's, and adds some of its own."""
    own = random.Random(f"{bug} {reviewer}")
    words = own.sample(random.Random(bug).choices(_WORDS, cum_weights=_AS_IN_PROSE, k=36), 26)
    words += own.choices(_WORDS, cum_weights=_AS_IN_PROSE, k=12)
    return {"title": " ".join(words[:8]), "explanation": " ".join(words[8:])}


def located(bug, reviewer):
    return _reworded(bug, reviewer) | {"file": f"src/module_{bug // 5}.py", "line": bug % 5 * 30 + reviewer % 2 + 1}


def _one_linter_message(bug, reviewer):
    return {"title": f"Line too long ({121 + bug % 40} > {120 - reviewer})", "file": "src/big.py", "line": bug + 1}


def _all_on_one_line(bug, reviewer):
    return _reworded(bug, reviewer) | {"file": "dist/app.min.js", "line": 1}


def _all_alike(bug, reviewer):
    return {"title": f"Possible null dereference of the result in handler {bug * _REVIEWERS + reviewer}"}


SHAPES = {
    "with files and lines": located,
    "with no locations": _reworded,
    "one linter message all through one file": _one_linter_message,
    "all on one line": _all_on_one_line,
    "all nearly the same, with no locations": _all_alike,
}


def merging(bench):
    def seconds(shape, count):
        files = [bench.scratch / f"reviewer-{reviewer}.json" for reviewer in range(_REVIEWERS)]
        for reviewer, file in enumerate(files):
            file.write_text(json.dumps({"findings": [shape(bug, reviewer) for bug in range(count // _REVIEWERS)]}))

        def merge():
            timed = bench.time_command("merge", *files, "--skip-judge", "--json")
            assert sum(len(finding["sources"]) for finding in json.loads(timed.output)["findings"]) == count
            return timed.seconds

        return bench.median(merge)

    for name, shape in SHAPES.items():
        thousand = seconds(shape, 1000)
        yield Row(f"`merge`, 1,000 findings, {name}, whole process", thousand, at_most=1.0)
        yield Row("The same, 10,000", seconds(shape, 10_000), baseline=("1,000", thousand), ratio_at_most=15)


SCENARIOS = [merging]
