"""What running a graph is likely to cost, from assumed sizes."""

from crosscheck.backends.backend import estimate_tokens
from crosscheck.backends.panelist import Panelist
from crosscheck.backends.prices import Tokens
from crosscheck.tools.building.orchestrating.execution import NodeResult
from crosscheck.tools.building.orchestrating.graph import ASSUMED_TOKENS, Difficulty

NOTE = (
    "No node was run. The figures assume typical sizes for each difficulty, plus the context; "
    "reasoning, retries and added nodes cost more."
)


def forecast(id_: str, difficulty: Difficulty, panelist: Panelist, context: str) -> NodeResult:
    assumed, listing = ASSUMED_TOKENS[difficulty], panelist.backend.listing(panelist.model)
    tokens = Tokens(assumed.prompt + (estimate_tokens(context) if context else 0), assumed.completion)
    return NodeResult(
        id=id_,
        status="not_run",
        provider=panelist.name,
        model=panelist.model,
        estimated_cost_usd=None if listing.usd_per_mtok is None else round(listing.charge(tokens), 6),
        estimated_tokens=tokens.prompt + tokens.completion,
    )
