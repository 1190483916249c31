"""What a set of requests would cost, so that too much is refused before anything is spent."""

from collections.abc import Sequence

from msgspec import Struct

from crosscheck.backends.backend import Request
from crosscheck.backends.panelist import Panelist
from crosscheck.engine.budget import likely_cost
from crosscheck.engine.run import Run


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
        cost_usd=round(sum(likely_cost(panelist, each.prompt.tokens, each.max_output_tokens) for each in to_pay), 6),
        priced=panelist.backend.listing(panelist.model).usd_per_mtok is not None,
    )


async def refuse_if_too_costly(run: Run, estimates: Sequence[Estimate]) -> None:
    if refusal := (await run.terms()).budget.refusal(sum(each.cost_usd for each in estimates)):
        raise refusal
