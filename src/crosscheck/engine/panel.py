"""Turns names into panelists: who was asked for, who can be used, and who takes the other seats."""

import asyncio
from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from crosscheck.backends.panelist import Panelist
from crosscheck.engine.arguments import invalid_argument
from crosscheck.engine.run import Run, blocked_by_allowlist
from crosscheck.errors import CrosscheckError, ErrorCode
from crosscheck.settings.model import Effort

HOW_TO_GET_A_PROVIDER = (
    "Set an API key such as ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY; `crosscheck list-providers` shows "
    "every option, and `crosscheck demo` needs none."
)


class Pins(Struct, frozen=True):
    """Models and efforts that an operation's own settings choose for a provider."""

    models: Mapping[str, str] = {}
    effort: Mapping[str, Effort] = {}


class Panel(Struct, frozen=True):
    members: list[Panelist]
    unavailable: dict[str, str]
    """Known providers that were asked for and cannot be used, with the reason."""
    unrecognised: list[str]
    blocked: list[str]

    @property
    def left_out(self) -> dict[str, str]:
        """Everyone who is not a member, with the reason."""
        return (
            self.unavailable
            | dict.fromkeys(self.unrecognised, "no provider has this name")
            | dict.fromkeys(self.blocked, "not on provider_allowlist")
        )


async def choose_panel(run: Run, names: Sequence[str], pins: Pins | None = None) -> Panel:
    """The named panelists that can be used or, with no names, everyone who can. There is always at least one."""
    return await require_members(run, await resolve(run, names, pins))


async def require_members(run: Run, panel: Panel) -> Panel:
    if panel.members:
        return panel
    if panel.blocked and not panel.unavailable and not panel.unrecognised:
        raise blocked_by_allowlist(panel.blocked)
    raise await _nobody(run, panel)


async def resolve(run: Run, names: Sequence[str], pins: Pins | None = None) -> Panel:
    panel = Panel([], {}, [], [])
    wanted: dict[tuple[str, str | None], Panelist] = {}
    for name in names or run.backends:
        if panelist := panelist_named(run, name, pins):
            wanted.setdefault((panelist.backend.name, panelist.model), panelist)
        elif name not in panel.unrecognised:
            panel.unrecognised.append(name)
    problems = await asyncio.gather(*(panelist.backend.probe() for panelist in wanted.values()))
    for panelist, problem in zip(wanted.values(), problems, strict=True):
        if problem:
            if names:
                panel.unavailable[panelist.name] = problem.reason
        elif not run.allows(panelist.backend.name):
            panel.blocked.append(panelist.name)
        else:
            panel.members.append(panelist)
    return panel


async def choose_one(run: Run, name: str, pins: Pins | None = None) -> Panelist:
    """A panelist named for a role is never replaced by another."""
    panel = await resolve(run, [name], pins)
    refuse_unrecognised(run, panel)
    return (await require_members(run, panel)).members[0]


def refuse_unrecognised(run: Run, panel: Panel) -> None:
    if panel.unrecognised:
        raise invalid_argument(
            f"There is no provider called {', '.join(map(repr, panel.unrecognised))}.",
            f"The providers are {', '.join(run.backends)}.",
        )


def strongest_first(run: Run, panelists: Sequence[Panelist]) -> list[Panelist]:
    order = list(run.backends)
    return sorted(panelists, key=lambda panelist: order.index(panelist.backend.name))


def second_seat(panelist: Panelist) -> Panelist:
    """Another model of the same vendor. Where the user chose the model, we know of no other that they can use."""
    models = panelist.backend.models
    if len(models) < 2 or panelist.model != models[0]:
        return panelist
    return replace(panelist, name=f"{panelist.backend.name}:{models[1]}", model=models[1])


def panelist_named(run: Run, name: str, pins: Pins | None = None) -> Panelist | None:
    pins = pins or Pins()
    provider, _, model = (part.strip() for part in name.partition(":"))
    backend = run.backends.get(provider.lower())
    if backend is None:
        return None
    configured = pins.models.get(backend.name) or run.settings.models.get(backend.name)
    return Panelist(
        name=f"{backend.name}:{model}" if model else backend.name,
        backend=backend,
        model=model or configured or next(iter(backend.models), None),
        effort=run.options.get("effort") or pins.effort.get(backend.name),
    )


async def _nobody(run: Run, panel: Panel) -> CrosscheckError:
    usable = [member.name for member in (await resolve(run, [])).members]
    reasons = [f"{name}: {reason}" for name, reason in panel.left_out.items()]
    if not reasons:  # a key that is present but unusable is more likely the cause than those never set
        problems = await asyncio.gather(*(backend.probe() for backend in run.backends.values()))
        reasons = [problem.reason for problem in problems if problem and problem.misconfigured]
    return CrosscheckError(
        ErrorCode.NO_PROVIDERS_AVAILABLE,
        f"No model is available ({'; '.join(reasons)})." if reasons else "No model is available.",
        f"Available now: {', '.join(usable)}." if usable else HOW_TO_GET_A_PROVIDER,
        unknown=[*panel.unavailable, *panel.unrecognised],
        needs_api_key_in_env=list(panel.unavailable),
        unrecognised_names=panel.unrecognised,
        available_now=usable,
    )
