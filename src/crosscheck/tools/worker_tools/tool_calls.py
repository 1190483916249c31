"""Reads a model's requests for tools, and carries them out. Everything in a request is untrusted.

The tools are imported when they are used, so that a plain `confer` does not wait for them.
"""

import asyncio
import json
import re
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from crosscheck.engine.answer import ToolStatus
from crosscheck.engine.run import Run
from crosscheck.engine.secrets import mask
from crosscheck.engine.structured import without_reasoning
from crosscheck.errors import CrosscheckError

TOOLS = ("fetch", "verify")
MAX_RESULT_CHARACTERS = 4000

# Code comes first, so that an answer which only talks about the tag is not taken for a request.
_CODE_OR_CALL = r"(?s)`<tool_call>[^`]{0,2000}`|<tool_call>(?P<call>.*?)(?P<end></tool_call>|\Z)"


class ToolRequest(Struct, frozen=True):
    name: str = ""
    args: dict[str, Any] = {}
    arguments: dict[str, Any] = {}
    """In place of `args`, from models that were trained to write it so between these very tags."""


class _FetchArgs(Struct, frozen=True, forbid_unknown_fields=True):
    url: str
    find: str = ""


class _VerifyArgs(Struct, frozen=True, forbid_unknown_fields=True):
    checks: Annotated[list[dict[str, Any]], Meta(min_length=1, max_length=10)]


def requests_in(reply: str) -> list[str]:
    """What is between the tags. Some models leave the closing one out."""
    found = re.finditer(_CODE_OR_CALL, without_reasoning(reply))
    return [each["call"].strip() for each in found if each["end"] or (each["call"] or "").lstrip().startswith("{")]


def read_call(request: str) -> ToolRequest:
    """One that cannot be read has no name."""
    try:
        # The round trip refuses lone surrogates, and lets a model put a raw line break in a string.
        return msgspec.json.decode(json.dumps(json.loads(request, strict=False)), type=ToolRequest)
    except (ValueError, RecursionError):
        return ToolRequest()


async def carry_out(run: Run, call: ToolRequest, offered: list[str]) -> tuple[ToolStatus, str]:
    if not call.name:
        return "parse_error", 'That is not JSON of the form {"name": "...", "args": {...}}.'
    if call.name not in offered:
        return "refused", f"The only tools are: {', '.join(offered)}."
    try:
        if call.name == "fetch":
            result = await _fetch(run, msgspec.convert(call.args or call.arguments, _FetchArgs))
        else:
            checks = msgspec.convert(call.args or call.arguments, _VerifyArgs).checks
            # A URL is a way out, and the caller opens that only by listing `fetch`.
            barred = ("shell",) if "fetch" in offered else ("shell", "url_head")
            if any(each.get("kind") in barred for each in checks):
                return "refused", f"You cannot run {' or '.join(barred)} checks."
            result = await _verify(run, checks)
    except msgspec.ValidationError as error:
        return "parse_error", f"Bad args: {str(error)[:300]}"
    except CrosscheckError as error:
        return "refused", error.message
    except OSError as error:  # a full disk must not cost the caller every panelist's answer
        return "refused", f"It failed: {error.strerror}."
    if len(result) <= MAX_RESULT_CHARACTERS:
        return "ok", run.withhold(result)
    return "ok", f"{run.withhold_start(result, MAX_RESULT_CHARACTERS)}\n[cut here: {len(result):,} characters in all]"


async def _fetch(run: Run, args: _FetchArgs) -> str:
    from crosscheck.tools.checking.fetching.fetch import page_text

    text = await page_text(run, args.url)
    if args.find:  # or the part shown could begin inside a private key, which is known only by its first line
        text = await asyncio.to_thread(mask, text, run.own_keys)
    found = re.search(re.escape(args.find[:200]), text, re.IGNORECASE)
    if found is None:
        return f"[the phrase is not in the page]\n{text}"
    start = text.rfind("\n", 0, found.start()) + 1
    if found.start() - start > MAX_RESULT_CHARACTERS // 2:  # a very long line
        start = text.rfind(" ", 0, found.start()) + 1
    return f"[{start:,} characters skipped]\n{text[start:]}" if start else text


async def _verify(run: Run, checks: list[dict[str, Any]]) -> str:
    """Without timings, so that the same turn makes the same prompt and the cache can answer."""
    from crosscheck.tools.checking.verifying.verify import verify

    lines = []
    for each in (await verify.within(run, checks)).results:
        ending = "passed" if each.passed else "could not be checked" if each.undecided else "failed"
        lines.append(f"{each.id}: {ending}. {each.reason or ''}".rstrip())
    return "\n".join(lines)
