"""Operations that say what is there, without calling a model."""

import asyncio
from typing import Annotated

from msgspec import Struct

from crosscheck.engine.arguments import Arg
from crosscheck.engine.operation import operation
from crosscheck.engine.panel import HOW_TO_GET_A_PROVIDER, Wish, resolve, seat, strongest_first
from crosscheck.engine.result import Result
from crosscheck.engine.run import Run
from crosscheck.version import VERSION


class Pong(Result, frozen=True):
    server: str
    version: str
    pong: str


class Provider(Struct, frozen=True, kw_only=True):
    name: str
    available: bool
    active: bool
    """On the default panel."""
    model: str | None
    reason: str | None = None
    """Why it is not available, or not allowed."""


class ProviderList(Result, frozen=True):
    providers: list[Provider]
    moderator_default: str | None
    usage_hint: str


@operation("reads")
async def ping(run: Run, echo: Annotated[str | None, Arg("Text to send back.", metavar="TEXT")] = None) -> Pong:
    """Check that crosscheck is running. Needs no keys."""
    return Pong(server="crosscheck", version=VERSION, pong="pong" if echo is None else echo)


@operation("reads")
async def list_providers(run: Run) -> ProviderList:
    """List every provider, its model, and whether it can be used."""
    active = strongest_first(run, (await resolve(run, Wish(names=run.settings.providers))).members)
    seated = {member.backend.name: member for member in reversed(active)}
    providers = [
        Provider(
            name=each.name,
            available=not probe.problem,
            active=each.name in seated,
            model=seated.get(each.name, each).model,
            reason=probe.problem or (None if run.allows(each.name) else "not on provider_allowlist"),
        )
        for each, probe in await asyncio.gather(*(seat(run, name, Wish()) for name in run.backends))
    ]
    return ProviderList(
        providers=providers,
        moderator_default=run.settings.moderator or next((member.name for member in active), None),
        usage_hint="Choose with `providers`, each as `name` or `name:model`." if active else HOW_TO_GET_A_PROVIDER,
    )
