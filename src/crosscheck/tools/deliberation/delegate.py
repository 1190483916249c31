"""Hands one call to one named provider, under a quota."""

from typing import Annotated, Any, Literal, Unpack

from msgspec import Meta

from crosscheck.engine.arguments import Arg, ModelArgs
from crosscheck.engine.operation import operation
from crosscheck.engine.panel import Wish, refuse_unrecognised, resolve, warn_of_left_out
from crosscheck.engine.result import ModelResult, Outcome
from crosscheck.engine.run import Run
from crosscheck.settings.model import provider_of
from crosscheck.store import delegations
from crosscheck.store.delegations import Quota
from crosscheck.tools import catalog


class Delegated(ModelResult, frozen=True):
    accepted: bool
    tool_call: str
    via: str
    quota: Quota
    """Counted after this call."""
    requested_by: str | None = None
    reason: str | None = None
    result: ModelResult | None = None

    @property
    def outcome(self) -> Outcome:
        return self.result.outcome if self.result else "incomplete"


@operation("adds")
async def delegate(
    run: Run,
    tool_call: Annotated[Literal["confer", "review"], Arg("The tool to run.", "", positional=True)],
    *,
    via: Annotated[str, Arg("The one provider that takes it.", metavar="NAME")],
    args: Annotated[dict[str, Any], Arg("That tool's arguments.")],
    requested_by: Annotated[
        Annotated[str, Meta(max_length=200)] | None, Arg("Whose quota it uses.", metavar="NAME")
    ] = None,
    **_: Unpack[ModelArgs],
) -> Delegated:
    """Hand one confer or review call to one provider, under a quota."""
    inner = catalog.load(tool_call)
    arguments = (
        args | {"providers": [via], "all": False, "exclude": None} | ({"judge": via} if tool_call == "review" else {})
    )
    # A call that could never run uses no quota.
    inner.signature.validate(arguments)
    panel = await resolve(run, Wish(names=[via], from_caller=True))
    refuse_unrecognised(run, panel.unrecognised)
    warn_of_left_out(run, panel)
    unusable = "blocked_by_allowlist" if panel.blocked else None if panel.members else "provider_unavailable"
    async with run.storage.records() as database:
        refusal, quota = delegations.request(
            database, run.settings.delegation, run.session_id, requested_by, provider_of(via), unusable
        )
    result = None if refusal else await inner.within(run, **arguments)
    return Delegated(not refusal, tool_call, via, quota, requested_by, refusal, result)
