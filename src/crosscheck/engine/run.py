"""The state of one call to an operation, and its only route to a model."""

import asyncio
import math
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from crosscheck.backends.backend import Prompt, Request
from crosscheck.backends.panelist import Panelist
from crosscheck.backends.reply import FailureKind, Reply, Usage, in_turn, total_usage
from crosscheck.clock import elapsed_ms
from crosscheck.engine.arguments import PanelArgs, check_session_id, parse_duration
from crosscheck.engine.breakers import call_breaker, lasting_breakers
from crosscheck.engine.budget import Breaker, Budget
from crosscheck.engine.canary import Canary
from crosscheck.engine.exchange import Exchange, Terms
from crosscheck.engine.ledger import Ledger, cache_key
from crosscheck.engine.redaction import Redactor
from crosscheck.engine.retry import RetryPolicy
from crosscheck.engine.runtime import Runtime
from crosscheck.engine.structured import Reader
from crosscheck.engine.surroundings import Surroundings
from crosscheck.engine.transcript import Transcript, Turn
from crosscheck.errors import CrosscheckError, ErrorCode
from crosscheck.events import Listener, Notice
from crosscheck.store.sessions import SessionTotals

T = TypeVar("T")

_WINDOW_IF_UNKNOWN = 128_000


class Run(Surroundings):
    def __init__(
        self, runtime: Runtime, tool: str, options: PanelArgs, listen: Listener, parent: "Run | None" = None
    ) -> None:
        """With a `parent`, it is a stage of that call."""
        super().__init__(runtime, options.get("repo"), parent)
        self.parent = parent
        self.tool = tool
        self.options = options
        self.id = f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{os.urandom(3).hex()}"
        self.session_id: str | None = parent.session_id if parent else check_session_id(options.get("session_id"))
        self.started_at = time.time()
        self.canary: Canary = parent.canary if parent else Canary()
        self.is_trial: bool = parent.is_trial if parent else False
        """It tests a model, so a review in it neither reads nor leaves any history."""
        self.transcript: Transcript | None = None
        self.skipped: list[str] = []
        self.blocked: list[str] = []
        self._log_root: Path | None = None
        self._dead_logins: set[str] = set()
        self.listen = listen
        self._started = time.monotonic()
        self._timeout_s = None if (timeout := options.get("timeout")) is None else parse_duration(timeout)
        self._terms: Terms | None = None
        self._opening = asyncio.Lock()

    def keep_logs_in(self, folder: Path) -> None:
        assert self._terms is None, "a model has been asked already"
        self._log_root = folder

    async def close(self) -> None:
        await super().close()
        self.transcript = self._terms = None

    @property
    def usage(self) -> Usage:
        return total_usage(self._terms.ledger.usages if self._terms else (), elapsed_ms(self._started))

    @property
    def time_limit_s(self) -> float:
        return self._timeout_s or self.settings.max_time_seconds

    @property
    def has_asked(self) -> bool:
        return bool(self._terms and self._terms.ledger.usages)

    @property
    def tripped(self) -> CrosscheckError | None:
        return self._terms.budget.tripped if self._terms else None

    @property
    def transcript_path(self) -> str | None:
        path = self.transcript.path if self.transcript and self.has_asked and not self.parent else None
        return str(path) if path else None

    @property
    def session_totals(self) -> SessionTotals | None:
        if self._terms and self.session_id and not self.parent:
            with suppress(CrosscheckError):  # an answer that has been paid for is worth more than its totals
                return self._terms.ledger.session_use().totals
        return None

    def tell(self, text: str) -> None:
        self.listen(Notice(text))

    def output_cap(self, panelist: Panelist) -> int:
        """At most a quarter of the window, so that a small model still has room for its prompt."""
        return min(self.settings.max_output_tokens, _window(panelist) // 4)

    def concurrency(self, panelist: Panelist) -> int:
        return self.runtime.gate(panelist.backend, self.settings).ceiling

    def prompt_room(self, panelist: Panelist) -> int:
        return _window(panelist) - self.output_cap(panelist)

    def request(self, panelist: Panelist, prompt: Prompt, reader: Reader[T]) -> Request:
        """Exactly what `ask` would send."""
        masked = Prompt(self.withhold(prompt.system), self.withhold(prompt.user))
        whole = reader.instruct(self.canary.plant(masked))
        return Request(whole, panelist.model, self.output_cap(panelist), panelist.effort, reader.schema)

    async def ask(
        self,
        panelist: Panelist,
        prompt: Prompt,
        reader: Reader[T],
        *,
        purpose: str,
        task: str | None = None,
        within_s: float = math.inf,
    ) -> Reply[T]:
        """A panelist's failure comes back in the reply.

        `task` tells several calls of one purpose apart. `within_s` can only shorten the time limit.
        """
        panelist = self.standing_in_for(panelist)
        if not self.allows(panelist.backend.name):
            raise blocked_by_allowlist([panelist.name])
        gate = self.runtime.gate(panelist.backend, self.settings)
        exchange = Exchange(await self.terms(), panelist, reader, gate, purpose, task or purpose, within_s)
        reply = await exchange.run(self.request(panelist, prompt, reader))
        if self.transcript:
            said = reply.history[-1].text if reply.history else ""
            self.transcript.turns.append(Turn(panelist.name, reply.model, purpose, task or purpose, said, reply.error))
        if panelist.stand_in is None or reply.failure is None or reply.failure.kind is not FailureKind.AUTH:
            return reply
        note = f"{panelist.name}'s login no longer works, so the {panelist.stand_in.name} API was asked in its place."
        if panelist.backend.name not in self._dead_logins:
            self._dead_logins.add(panelist.backend.name)
            self.warn(note)
            self.tell(note)
        return in_turn(reply, await self.ask(panelist, prompt, reader, purpose=purpose, task=task, within_s=within_s))

    def standing_in_for(self, panelist: Panelist) -> Panelist:
        """The panelist itself or, once its login has turned out dead, its vendor's API under its name."""
        is_dead = panelist.backend.name in self._dead_logins
        return replace(panelist.stand_in, name=panelist.name) if panelist.stand_in and is_dead else panelist

    async def is_cached(self, panelist: Panelist, request: Request) -> bool:
        terms = await self.terms()
        with suppress(CrosscheckError):  # asking will fail this one panelist with it
            key = await cache_key(panelist, request, self.snapshot, self.canary.marker)
            return not terms.fresh and terms.ledger.recall(key) is not None
        return False

    async def terms(self) -> Terms:
        """Opens the database, which operations that call no model never need."""
        async with self._opening:
            if self._terms is None:
                self._terms = await (self._join(self.parent) if self.parent else self._open())
        return self._terms

    async def _open(self) -> Terms:
        settings, database, folder = self.settings, await self.storage.database(), await self.storage.transcripts()
        path = folder and folder / f"{self.id}-{self.tool}.json"
        self.transcript = Transcript(path, database, Redactor(settings.redaction, self.mask), self.warn)
        ledger = Ledger(database, settings.cache, self.warn, run_id=self.id, tool=self.tool, session_id=self.session_id)
        return self._make_terms(ledger, lasting_breakers(self.runtime, settings.circuit_breakers, ledger))

    async def _join(self, parent: "Run") -> Terms:
        terms = await parent.terms()
        self.transcript = parent.transcript
        return self._make_terms(terms.ledger.for_stage(), [], terms.budget)

    def _make_terms(self, ledger: Ledger, breakers: list[Breaker], above: Budget | None = None) -> Terms:
        retries, configured = self.options.get("retries"), self.settings.retries
        own = call_breaker(self.runtime, self.settings.circuit_breakers, self.options.get("max_cost_usd"), ledger)
        return Terms(
            ledger=ledger,
            budget=Budget([own, *breakers], above),
            canary=self.canary,
            retry=RetryPolicy(configured.max_attempts if retries is None else retries + 1, configured.backoff_base_s),
            timeout_s=self._timeout_s,
            default_timeout_s=self.settings.max_time_seconds,
            workspace=self.snapshot,
            log_root=self._log_root,
            fresh=self.options.get("fresh", False),
            listen=self.listen,
            warn=self.warn,
            mask=self.mask,
        )


def _window(panelist: Panelist) -> int:
    return panelist.backend.listing(panelist.model).window or _WINDOW_IF_UNKNOWN


def blocked_by_allowlist(names: list[str]) -> CrosscheckError:
    return CrosscheckError(
        ErrorCode.ALL_PROVIDERS_BLOCKED,
        f"provider_allowlist does not allow {', '.join(names)}.",
        "Choose a provider on that list, or add to it in your config.",
        blocked_by_allowlist=names,
    )
