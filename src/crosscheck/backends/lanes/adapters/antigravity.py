"""Antigravity's `agy`. Written from its documentation."""

from crosscheck.backends.backend import Completion
from crosscheck.backends.lanes import failures
from crosscheck.backends.lanes.adapter import Output
from crosscheck.backends.lanes.events import counted, read_object
from crosscheck.backends.prices import Tokens


def parse(output: Output) -> Completion:
    result = read_object(output.stdout)
    if not result.text("status"):
        return Completion(failure=failures.UNFINISHED)
    if result.text("status") != "SUCCESS":
        said = result.text("error") or result.text("error.message") or f"it ended with {result.text('status')}"
        return Completion(failure=failures.from_words(said))
    usage = result.table("usage")
    tokens = Tokens(usage.count("input_tokens"), usage.count("output_tokens"), usage.count("cache_read_tokens"))
    return Completion(text=result.text("response"), tokens=counted(tokens))
