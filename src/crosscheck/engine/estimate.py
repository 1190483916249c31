"""What a set of requests would cost, so that too much is refused before anything is spent."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from crosscheck.backends.backend import Prompt, Request
from crosscheck.backends.panelist import Panelist
from crosscheck.engine.budget import Need, likely_need
from crosscheck.engine.run import Run
from crosscheck.engine.structured import Reader


class Estimate(Struct, frozen=True):
    provider: str
    model: str | None
    destination: str
    requests: int
    prompt_tokens: int
    cost_usd: float
    """Leaves out what the cache will answer."""
    priced: bool
    """False when the model has no known price, and the cost is at the flat rate."""

    @property
    def recipient(self) -> str:
        model = f"{self.model} at " if self.model and self.model not in self.provider else ""
        return f"{self.provider} ({model}{self.destination})"


async def estimate(run: Run, panelist: Panelist, requests: Sequence[Request]) -> Estimate:
    is_free = panelist.backend.listing(panelist.model).usd_per_mtok == (0, 0)
    to_pay = [] if is_free else [request for request in requests if not await run.is_cached(panelist, request)]
    return Estimate(
        provider=panelist.name,
        model=panelist.model,
        destination=panelist.backend.destination,
        requests=len(requests),
        prompt_tokens=sum(request.prompt.tokens for request in requests),
        cost_usd=round(
            sum(likely_need(panelist, each.prompt.tokens, each.max_output_tokens).usd for each in to_pay), 6
        ),
        priced=panelist.backend.listing(panelist.model).usd_per_mtok is not None,
    )


async def refuse_if_too_costly(run: Run, estimates: Sequence[Estimate]) -> None:
    if refusal := (await run.terms()).budget.refusal(Need(sum(each.cost_usd for each in estimates), 0)):
        raise refusal


async def announce(run: Run, panel: Sequence[Panelist], prompt: Prompt, reader: Reader[Any]) -> None:
    """Before a panel is sent one prompt: refuses what cannot be afforded, and says where the prompt is going."""
    estimates = [await estimate(run, each, [run.request(each, prompt, reader)]) for each in panel]
    await refuse_if_too_costly(run, estimates)
    run.tell(f"Asking {', '.join(each.recipient for each in estimates)}.")
