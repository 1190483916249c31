"""One panelist's turn with tools: its requests, what they are answered, and its answer."""

import time
from typing import Generic, TypeVar, cast

from msgspec import Struct
from msgspec.structs import replace

from crosscheck.backends.backend import Prompt
from crosscheck.backends.panelist import Panelist
from crosscheck.backends.prices import Tokens
from crosscheck.backends.reply import Failure, FailureKind, Reply, Usage
from crosscheck.engine.answer import CostCap, InnerCall, ToolStatus
from crosscheck.engine.lookups import Found, ask_with_lookups
from crosscheck.engine.prompting import prompts_beside
from crosscheck.engine.run import Run
from crosscheck.engine.structured import Reader
from crosscheck.engine.wording import paragraphs
from crosscheck.tools.worker_tools.tool_calls import carry_out, read_call, requests_in

T = TypeVar("T")

HOP_BUDGET = 2

_instructions = prompts_beside(__file__)
_FRAMING_TOKENS = 300
_NO_MORE = "You cannot use any more tools. Answer now."


class _Requests(Struct, frozen=True):
    texts: list[str]


class ToolTurn(Struct, Generic[T]):
    run: Run
    offered: list[str]
    cap: CostCap | None
    panelist: Panelist
    prompt: Prompt
    reader: Reader[T]
    purpose: str
    task: str
    deadline: float
    calls: list[InnerCall] = []

    async def take(self) -> Reply[T]:
        room = self.run.prompt_room(self.panelist) - self._inviting().tokens - _FRAMING_TOKENS
        reply = await ask_with_lookups(self._ask, self._serve, rounds=HOP_BUDGET + 1, room=room)
        if not isinstance(reply.value, _Requests):
            return cast(Reply[T], reply)
        failure = Failure(FailureKind.INVALID_OUTPUT, "it went on asking for tools and gave no answer")
        return cast(Reply[T], replace(reply, value=None, failure=reply.failure or failure))

    def is_over_cap(self, usage: Usage) -> bool:
        listing = self.panelist.backend.listing(self.panelist.model)
        at_flat_rate = listing.charge(Tokens(usage.prompt_tokens, usage.completion_tokens))
        spent = at_flat_rate if usage.cost_usd is None else usage.cost_usd
        return self.cap is not None and spent > self.cap.cap_usd

    @property
    def _is_closed(self) -> bool:
        return any(each.status in ("hop_budget_exhausted", "cost_cap_exceeded") for each in self.calls)

    def _inviting(self) -> Prompt:
        prompt, offered = self.reader.instruct(self.prompt), self.offered
        tools = {name: _instructions(name) for name in offered}
        if "fetch" in offered:
            tools["fetch"] += f" {', '.join(self.run.settings.fetch.url_allowlist)}"
        return Prompt("\n\n".join([prompt.system, _instructions("invitation"), *tools.values()]), prompt.user)

    def _read(self, text: str) -> tuple[T | _Requests | None, Failure | None]:
        return (_Requests(texts), None) if (texts := requests_in(text)) else self.reader.read(text)

    async def _ask(self, found: str, number: int) -> Reply[T | _Requests]:
        is_last = len(self.calls) >= HOP_BUDGET or self._is_closed
        # A vendor that enforces the answer's schema would leave no way to write a request.
        prompt, schema = (self.prompt, self.reader.schema) if is_last else (self._inviting(), None)
        return await self.run.ask(
            self.panelist,
            Prompt(prompt.system, paragraphs(prompt.user, found, _NO_MORE * is_last)),
            Reader(schema, self._read),
            purpose=self.purpose,
            task=f"{self.task}, after tool {len(self.calls)}" if number else self.task,
            within_s=max(self.deadline - time.monotonic(), 0),
        )

    async def _serve(self, reply: Reply[T | _Requests]) -> list[Found]:
        served = []
        for text in reply.value.texts if isinstance(reply.value, _Requests) else ():
            if self._is_closed:
                break
            call = read_call(text)
            status, result = self._refusal(reply.usage) or await carry_out(self.run, call, self.offered)
            self.run.canary.watch(result)
            reason = None if status == "ok" else result
            self.calls.append(InnerCall(len(self.calls) + 1, call.name[:40], status, reason))
            served.append(Found(text[:1000], result))
        return served

    def _refusal(self, usage: Usage) -> tuple[ToolStatus, str] | None:
        if len(self.calls) >= HOP_BUDGET:
            return "hop_budget_exhausted", f"Only {HOP_BUDGET} tool calls are allowed."
        if self.cap and self.cap.mode == "enforce" and self.is_over_cap(usage):
            return "cost_cap_exceeded", "This turn has cost too much for more tools."
        return None
