"""Cursor's agent. Written from its documentation."""

import re

from crosscheck.backends.backend import Completion
from crosscheck.backends.lanes import failures
from crosscheck.backends.lanes.account import Account
from crosscheck.backends.lanes.adapter import Check, Output
from crosscheck.backends.lanes.events import counted, last, read_lines, read_object
from crosscheck.backends.prices import Tokens


async def check(cli: Check) -> Account:
    finished = await cli.run("status")
    said = finished.stdout.decode(errors="replace") + finished.stderr
    logged_in = finished.exit_code == 0 and not re.search(r"not (logged in|authenticated)", said, re.IGNORECASE)
    return Account(logged_in=logged_in, subscription=logged_in)


def parse(output: Output) -> Completion:
    result = last([*read_lines(output.stdout), read_object(output.stdout)], "result")
    if not result:
        return Completion(failure=failures.UNFINISHED)
    if result.get("is_error") or result.get("subtype") != "success":
        return Completion(failure=failures.from_words(result.text("result") or result.text("subtype")))
    usage = result.table("usage")
    tokens = Tokens(
        prompt=usage.count("inputTokens", "cacheReadTokens", "cacheWriteTokens"),
        completion=usage.count("outputTokens"),
        cached=usage.count("cacheReadTokens"),
        cache_written=usage.count("cacheWriteTokens"),
    )
    return Completion(text=result.text("result"), tokens=counted(tokens))
