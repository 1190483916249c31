"""Worker tools: a panelist may use `fetch` and `verify` before it answers."""

import math
import time
from collections.abc import Callable
from typing import Annotated, TypeVar

from msgspec import Meta, Struct
from msgspec.structs import replace

from crosscheck.backends.backend import Prompt
from crosscheck.backends.panelist import Panelist
from crosscheck.engine.answer import Answer, CostCap, as_answer
from crosscheck.engine.arguments import Arg, PanelArgs
from crosscheck.engine.run import Run
from crosscheck.engine.structured import Reader
from crosscheck.settings.model import CostCapMode
from crosscheck.tools.worker_tools.tool_calls import TOOLS
from crosscheck.tools.worker_tools.turn import HOP_BUDGET, ToolTurn

T = TypeVar("T")


class WorkerArgs(PanelArgs, total=False):
    worker_tools: Annotated[
        list[str] | None,
        Arg("Tools that the models may use: fetch, verify.", "fetch, verify", metavar="A,B", commas=True),
    ]
    worker_tool_cost_cap_usd: Annotated[
        Annotated[float, Meta(gt=0)] | None,
        Arg("What one model's turn with tools may cost.", listed=False, metavar="USD"),
    ]
    worker_tool_cost_cap_mode: Annotated[
        CostCapMode | None, Arg("`enforce` refuses tools past that cost. Default: warn.", listed=False)
    ]


class CapReport(Struct, frozen=True):
    cap_usd: float
    mode: CostCapMode
    exceeded_any: bool
    blocked_any: bool
    operator_prompt: str | None = None


class WorkerReport(Struct, frozen=True):
    accepted: list[str]
    rejected: list[str]
    hop_budget: int
    cost_cap: CapReport | None


class Workers:
    """Asks panelists with the tools that the caller listed, if any."""

    def __init__(self, run: Run, options: WorkerArgs) -> None:
        self._run = run
        listed = dict.fromkeys(name.strip().lower() for name in options.get("worker_tools") or ())
        self._offered = [name for name in listed if name in TOOLS and self._is_usable(name)]
        self._rejected = [name[:40] for name in listed if name not in self._offered]
        if unknown := [name for name in self._rejected if name not in TOOLS]:
            run.warn(f"The only worker tools are {' and '.join(TOOLS)}, not {', '.join(unknown[:10])}.")
        defaults = run.settings.worker_tools
        mode = options.get("worker_tool_cost_cap_mode") or defaults.cost_cap_mode
        usd = options.get("worker_tool_cost_cap_usd") or defaults.cost_cap_usd
        self._cap = CostCap(usd, mode) if usd is not None and mode != "off" and self._offered else None
        self._caps: list[CostCap] = []
        if self._offered:
            run.canary.watch()

    def _is_usable(self, name: str) -> bool:
        fetching = self._run.settings.fetch
        if name == "fetch" and not (fetching.enabled and fetching.url_allowlist):
            self._run.warn(
                "The models were not offered fetch: fetch.url_allowlist is empty, or fetch.enabled is false."
            )
            return False
        return True

    async def ask(
        self,
        panelist: Panelist,
        prompt: Prompt,
        reader: Reader[T],
        *,
        purpose: str,
        task: str | None = None,
        within_s: float = math.inf,
        text_of: Callable[[T], str] = str,
    ) -> tuple[Answer, T | None]:
        """`within_s` covers the whole turn."""
        if not self._offered:
            reply = await self._run.ask(panelist, prompt, reader, purpose=purpose, task=task, within_s=within_s)
            return as_answer(panelist, reply, text_of), reply.value
        turn = ToolTurn(
            self._run,
            self._offered,
            self._cap,
            panelist,
            prompt,
            reader,
            purpose,
            task or purpose,
            time.monotonic() + within_s,
        )
        reply = await turn.take()
        cap = self._cap and replace(
            self._cap,
            exceeded=turn.is_over_cap(reply.usage),
            blocked=any(each.status == "cost_cap_exceeded" for each in turn.calls),
        )
        self._caps += filter(None, [cap])
        return replace(as_answer(panelist, reply, text_of), inner_tool_calls=turn.calls, cost_cap=cap), reply.value

    def report(self) -> WorkerReport | None:
        if not (self._offered or self._rejected):
            return None
        capped = None
        if cap := self._cap:
            exceeded, advice = any(each.exceeded for each in self._caps), None
            if exceeded and cap.mode == "warn":
                advice = (
                    f"A turn with tools cost more than ${cap.cap_usd:g}. Raise worker_tool_cost_cap_usd, or set "
                    "worker_tool_cost_cap_mode to enforce."
                )
                self._run.warn(advice)
            capped = CapReport(cap.cap_usd, cap.mode, exceeded, any(each.blocked for each in self._caps), advice)
        return WorkerReport(self._offered, self._rejected, HOP_BUDGET, capped)
