"""One call's view of the database: its record of model calls, its spend, and the reply cache."""

import copy
import hashlib
import time
from collections.abc import Callable

import msgspec

from crosscheck.backends.backend import Completion, Request, Workspace
from crosscheck.backends.panelist import Panelist
from crosscheck.backends.reply import Usage, total_usage
from crosscheck.clock import days_ago, elapsed_ms
from crosscheck.settings.model import Cache
from crosscheck.store import cache, calls, sessions
from crosscheck.store.database import Database, reporting_failure, tolerating_failure


class Ledger:
    def __init__(
        self,
        database: Database | None,
        limits: Cache,
        warn: Callable[[str], None],
        *,
        run_id: str,
        tool: str,
        session_id: str | None,
    ) -> None:
        self._database = database
        self._limits = limits
        self._warn = warn
        self._run_id = run_id
        self._tool = tool
        self.session_id = session_id
        self.usages: list[Usage] = []
        self.charged_usd = 0.0
        self._started = time.monotonic()
        self._above: list[Ledger] = []

    def for_stage(self) -> "Ledger":
        """Counts a part of the call by itself too."""
        stage = copy.copy(self)
        stage.usages, stage.charged_usd, stage._above = [], 0.0, [self, *self._above]
        return stage

    def record(self, panelist: Panelist, purpose: str, completion: Completion, usage: Usage, charged: float) -> None:
        for ledger in (self, *self._above):
            ledger.usages.append(usage)
            ledger.charged_usd += charged
        if self._database is None:
            return
        call = calls.CallRecord(
            at=time.time(),
            run_id=self._run_id,
            session_id=self.session_id,
            tool=self._tool,
            purpose=purpose,
            provider=panelist.backend.name,
            model=completion.model or panelist.model,
            failure=completion.failure.kind.value if completion.failure else None,
            cache_hit=bool(usage.cache_hits),
            prompt_tokens=usage.prompt_tokens,
            completion_tokens=usage.completion_tokens,
            cached_tokens=usage.cached_tokens,
            cost_usd=usage.cost_usd,
            charged_usd=charged,
            estimated=usage.estimated,
            elapsed_ms=usage.wall_ms,
        )
        self._database.unwritten.append(call)
        with tolerating_failure(self._warn):
            _catch_up(self._database)

    def charged_today(self) -> float:
        if self._database is None:
            return self.charged_usd
        since = days_ago(1)
        unwritten = sum(call.charged_usd for call in self._database.unwritten if call.at >= since)
        with reporting_failure(self._database):
            return calls.charged_since(self._database, since) + unwritten

    def session_use(self) -> sessions.SessionUse:
        """Without a database, the session is this call alone."""
        assert self.session_id
        wall_ms = elapsed_ms(self._started)
        if self._database is None:
            used = total_usage(self.usages, wall_ms)
            tokens = used.prompt_tokens + used.completion_tokens
            figures = used.calls, used.cache_hits, tokens, used.cost_usd, wall_ms
            return sessions.SessionUse(sessions.SessionTotals(self.session_id, *figures, None, None), self.charged_usd)
        with reporting_failure(self._database):
            _catch_up(self._database)
            return sessions.use(self._database, self.session_id, wall_ms)

    def recall(self, key: str) -> Completion | None:
        if self._database is not None and self._limits.enabled:
            with tolerating_failure(self._warn):
                if stored := cache.get(self._database, self._limits, key, time.time()):
                    text, model, source, warnings = msgspec.json.decode(stored)
                    return Completion(text=text, model=model, model_source=source, warnings=tuple(warnings))
        return None

    def remember(self, key: str, completion: Completion) -> None:
        if self._database is not None and self._limits.enabled:
            stored = msgspec.json.encode(
                (completion.text, completion.model, completion.model_source, completion.warnings)
            )
            with tolerating_failure(self._warn):
                cache.put(self._database, self._limits, key, stored, time.time())


def _catch_up(database: Database) -> None:
    while database.unwritten:
        calls.record(database, database.unwritten[0])
        database.unwritten.popleft()


async def cache_key(panelist: Panelist, request: Request, workspace: Workspace, canary: str) -> str:
    backend = panelist.backend
    files = None if backend.traits.evidence_class == "prompt-only" else await workspace.digest()
    everything = msgspec.json.encode((panelist.name, backend.identity, request, files))
    return hashlib.sha256(everything.replace(canary.encode(), b"")).hexdigest()
