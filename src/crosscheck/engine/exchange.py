"""One question to one panelist, from the cache look-up to the last retry."""

import asyncio
import math
import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from crosscheck.backends.backend import Completion, Context, Request, Workspace, estimate_tokens
from crosscheck.backends.panelist import Panelist
from crosscheck.backends.prices import Tokens
from crosscheck.backends.reply import Attempt, Failure, FailureKind, Reply, Usage, total_usage
from crosscheck.clock import elapsed_ms
from crosscheck.engine.budget import Budget, likely_need
from crosscheck.engine.canary import Canary
from crosscheck.engine.gate import Gate
from crosscheck.engine.ledger import Ledger, cache_key
from crosscheck.engine.retry import RetryPolicy
from crosscheck.engine.structured import Reader, repair_prompt, without_reasoning
from crosscheck.errors import CrosscheckError, as_crosscheck_error
from crosscheck.events import CallState, Listener, Progress
from crosscheck.system.files import as_file_name

T = TypeVar("T")


class Terms(Struct, frozen=True):
    """What all the exchanges of one call share."""

    ledger: Ledger
    budget: Budget
    canary: Canary
    retry: RetryPolicy
    timeout_s: float | None
    """From the caller; it outranks a backend's own, which outranks `default_timeout_s`."""
    default_timeout_s: float
    workspace: Workspace
    log_root: Path | None
    fresh: bool
    listen: Listener
    warn: Callable[[str], None]
    mask: Callable[[str], str]


def _could_not_start(error: Exception) -> Completion:
    """What stops one backend, such as a repository too large to copy or a bug in a lane, does not stop the others."""
    return Completion(failure=Failure(FailureKind.UNAVAILABLE, str(as_crosscheck_error(error))), tokens=Tokens())


class Exchange(Generic[T]):
    def __init__(
        self,
        terms: Terms,
        panelist: Panelist,
        reader: Reader[T],
        gate: Gate,
        purpose: str,
        task: str,
        within_s: float = math.inf,
    ) -> None:
        self._terms = terms
        self._panelist = panelist
        self._reader = reader
        self._gate = gate
        self._purpose = purpose
        self._task = task
        self._timeout_s = min(terms.timeout_s or panelist.backend.traits.timeout_s or terms.default_timeout_s, within_s)
        self._leaked = False
        self._started = time.monotonic()
        self._deadline = math.inf
        self._usages: list[Usage] = []
        self._history: list[Attempt] = []
        self._characters = 0
        self._last_activity = time.time()

    async def run(self, request: Request) -> Reply[T]:
        try:
            key = await cache_key(self._panelist, request, self._terms.workspace, self._terms.canary.marker)
        except CrosscheckError as error:
            return self._reply(_could_not_start(error), None)
        if not self._terms.fresh and (cached := self._terms.ledger.recall(key)):
            cached, value = self._read(cached)
            if cached.failure is None:
                self._record(cached, Usage(cache_hits=1), 0.0)
                return self._reply(cached, value)
        if too_large := self._too_large(request):
            return self._reply(Completion(failure=too_large), None)
        self._report("waiting")
        try:
            # The clock starts at this request's turn, not while it queues behind others.
            async with self._gate.turn(), asyncio.timeout(self._timeout_s):
                completion, value = await self._try_until_done(request)
        except TimeoutError:
            failure = Failure(FailureKind.TIMEOUT, f"timed out after {self._timeout_s:.4g} s; raise the timeout")
            completion, value = Completion(failure=failure), None
        except asyncio.CancelledError:
            self._report("cancelled")
            raise
        if completion.failure is None and not self._leaked:
            self._terms.ledger.remember(key, completion)
        return self._reply(completion, value)

    def _too_large(self, request: Request) -> Failure | None:
        """Some servers cut a long prompt without a word, so one that cannot fit is never sent."""
        window = self._panelist.backend.listing(self._panelist.model).window
        if window is None or request.prompt.tokens <= window:
            return None
        message = f"the prompt is about {request.prompt.tokens:,} tokens and the model's window is {window:,}"
        return Failure(FailureKind.TOO_LARGE, message)

    async def _try_until_done(self, request: Request) -> tuple[Completion, T | None]:
        self._deadline = time.monotonic() + self._timeout_s
        failures: list[Failure] = []
        while True:
            completion, value = await self._attempt(request)
            if completion.failure is None:
                self._gate.widen()
                return completion, value
            if completion.amendment:
                self._terms.warn(f"{self._panelist.name} {completion.amendment.note}.")
                request = completion.amendment.request
                continue
            failures.append(completion.failure)
            if completion.failure.kind is FailureKind.RATE_LIMIT:
                self._gate.narrow()
            pause = self._terms.retry.pause(failures, self._deadline - time.monotonic())
            if pause is None:
                return completion, value
            if completion.failure.kind is FailureKind.INVALID_OUTPUT:
                excerpt = self._terms.mask(completion.text)
                request = replace(request, prompt=repair_prompt(request.prompt, excerpt, completion.failure))
            self._report("retrying", completion.failure.message)
            await asyncio.sleep(pause)

    async def _attempt(self, request: Request) -> tuple[Completion, T | None]:
        likely = likely_need(self._panelist, request.prompt.tokens, request.max_output_tokens)
        async with self._terms.budget.reserve(likely) as refusal:
            if refusal:
                return Completion(failure=Failure(FailureKind.COST_LIMIT, f"not asked. {refusal}")), None
            started, self._characters = time.monotonic(), 0
            try:
                completion, value = self._read(await self._complete(request))
                cost = await self._price(request, completion)
            except asyncio.CancelledError:
                # The vendor bills for the work done until we hung up.
                kind = FailureKind.TIMEOUT if time.monotonic() >= self._deadline - 0.01 else FailureKind.CANCELLED
                stopped = Completion(failure=Failure(kind, "stopped"))
                listing = self._panelist.backend.listing(self._panelist.model)
                cost = listing.charge(self._tokens(request, stopped)) if listing.usd_per_mtok else None
                self._settle(request, stopped, cost, started)
                raise
            self._settle(request, completion, cost, started)
            return completion, value

    async def _complete(self, request: Request) -> Completion:
        try:
            completion = await self._panelist.backend.complete(request, self._context())
        except Exception as error:
            return _could_not_start(error)
        model = completion.model or self._panelist.model
        text, leaked = self._terms.canary.catch(completion.text, self._panelist.name, model)
        if leaked:
            self._leaked = True
            self._terms.warn(
                f"{self._panelist.name} repeated a word that it was told not to; the input may have steered it."
            )
        return replace(completion, text=text)

    def _context(self) -> Context:
        return Context(self._on_text, self._terms.workspace, self._log_folder())

    def _log_folder(self) -> Path | None:
        root, attempt = self._terms.log_root, re.sub(r"\W+", "_", f"{self._task} attempt {len(self._usages) + 1}")
        return root / as_file_name(self._panelist.name) / "logs" / attempt if root else None

    def _read(self, completion: Completion) -> tuple[Completion, T | None]:
        for warning in completion.warnings:
            self._terms.warn(self._terms.mask(warning))
        value, failure = None, completion.failure
        if failure is None:
            value, failure = self._reader.read(completion.text)
        elif failure.kind is FailureKind.TRUNCATED and without_reasoning(completion.text):
            value, _ = self._reader.read(completion.text)
        # Servers echo keys in their error messages.
        return replace(
            completion, failure=failure and replace(failure, message=self._terms.mask(failure.message))
        ), value

    def _tokens(self, request: Request, completion: Completion) -> Tokens:
        if completion.tokens is not None:
            return completion.tokens
        return Tokens(request.prompt.tokens, max(estimate_tokens(completion.text), self._characters // 3))

    async def _price(self, request: Request, completion: Completion) -> float | None:
        tokens = self._tokens(request, completion)
        if completion.cost_usd is not None or tokens == Tokens():
            return completion.cost_usd or 0.0
        return await self._panelist.backend.cost(self._panelist.model, tokens)

    def _settle(self, request: Request, completion: Completion, cost: float | None, started: float) -> None:
        tokens = self._tokens(request, completion)
        usage = Usage(
            calls=1,
            prompt_tokens=tokens.prompt,
            completion_tokens=tokens.completion,
            cached_tokens=tokens.cached,
            cost_usd=cost,
            estimated=completion.tokens is None or cost is None,
            wall_ms=elapsed_ms(started),
        )
        charged = self._panelist.backend.listing(self._panelist.model).charge(tokens) if cost is None else cost
        self._record(completion, usage, charged)

    def _record(self, completion: Completion, usage: Usage, charged: float) -> None:
        logs = self._log_folder() if usage.calls else None
        warnings = tuple(map(self._terms.mask, completion.warnings))
        text = self._terms.mask(completion.text)
        self._history.append(
            Attempt(text, completion.failure, warnings, self._last_activity, completion.exit_code, logs)
        )
        self._usages.append(usage)
        self._terms.ledger.record(self._panelist, self._purpose, completion, usage, charged)

    def _reply(self, completion: Completion, value: T | None) -> Reply[T]:
        usage = total_usage(self._usages, elapsed_ms(self._started))
        if completion.failure:
            self._report("failed", completion.failure.message)
        else:
            self._report("done", "from the cache" if usage.cache_hits else "", completion.text)
        model = completion.model or self._panelist.model
        source = completion.model_source if completion.model else "pinned" if model else "unknown"
        return Reply(value, completion.failure, model, source, usage.calls, usage, tuple(self._history), self._leaked)

    def _on_text(self, characters: int) -> None:
        self._characters, self._last_activity = characters, time.time()
        self._report("streaming")

    def _report(self, state: CallState, detail: str = "", reply: str = "") -> None:
        self._terms.listen(Progress(self._panelist.name, self._task, state, detail, self._characters, reply))
