"""Antigravity's `agy`. Written from its documentation and from output that its users have published."""

from crosscheck.backends.backend import Completion
from crosscheck.backends.lanes import failures
from crosscheck.backends.lanes.adapter import Output
from crosscheck.backends.lanes.events import counted, read_object
from crosscheck.backends.prices import Tokens
from crosscheck.backends.reply import Failure, FailureKind


def parse(output: Output) -> Completion:
    result = read_object(output.stdout)
    if not result.text("status"):
        return Completion(failure=failures.UNFINISHED)
    if result.text("status") != "SUCCESS":
        said = result.text("error") or result.text("error.message") or f"it ended with {result.text('status')}"
        return Completion(failure=failures.from_words(said))
    usage = result.table("usage")
    tokens = Tokens(usage.count("input_tokens"), usage.count("output_tokens"), usage.count("cache_read_tokens"))
    # With nobody to ask, it refuses a tool that needs approval, stops there, and calls that a success.
    if denied := [action.text("action") for action in result.tables("denied_actions")]:
        message = f"it stopped at something that needs your approval{failures.last_words(', '.join(denied))}"
        return Completion(failure=Failure(FailureKind.UNABLE, message), tokens=counted(tokens))
    return Completion(text=result.text("response"), tokens=counted(tokens))
