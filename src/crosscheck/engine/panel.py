"""Turns names into panelists: who was asked for, who can be used, and who takes the other seats."""

import asyncio
from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from crosscheck.backends.backend import Backend, Probe
from crosscheck.backends.panelist import Panelist
from crosscheck.engine.run import Run, blocked_by_allowlist
from crosscheck.errors import CrosscheckError, ErrorCode, as_crosscheck_error, invalid_argument
from crosscheck.settings.mistakes import did_you_mean
from crosscheck.settings.model import Effort, provider_of

HOW_TO_GET_A_PROVIDER = (
    "Log in to Claude Code or Codex, set an API key such as ANTHROPIC_API_KEY or OPENAI_API_KEY, or start Ollama. "
    "`crosscheck detect` shows every option, and `crosscheck demo` needs none."
)
_NOT_TRUSTED = "the project's settings name it, and they are not trusted; see `crosscheck trust`"


class Wish(Struct, frozen=True, kw_only=True):
    """Who a caller wants. With no names, it is whoever is detected."""

    names: Sequence[str] = ()
    from_caller: bool = False
    """The names are arguments, not settings."""
    everyone: bool = False
    """Also those who are otherwise left off a detected panel."""
    exclude: Sequence[str] = ()
    diff_only: bool = False
    """Whether a lane that takes no prompt can serve."""
    models: Mapping[str, str] = {}
    effort: Mapping[str, Effort] = {}


class Panel(Struct, frozen=True):
    members: list[Panelist] = []
    unavailable: dict[str, str] = {}
    """Known providers that were asked for, or seem to be set up, and cannot be used, with the reason."""
    unrecognised: list[str] = []
    blocked: list[str] = []

    @property
    def left_out(self) -> dict[str, str]:
        """Everyone who is not a member, with the reason."""
        return (
            self.unavailable
            | dict.fromkeys(self.unrecognised, "no provider has this name")
            | dict.fromkeys(self.blocked, "not on provider_allowlist")
        )


def wish_of(run: Run, *defaults: Sequence[str]) -> Wish:
    """Names from the caller win, then `all`, then the first of the defaults that names anyone, then `providers`."""
    providers, everyone = run.options.get("providers"), run.options.get("all", False)
    names = providers or (() if everyone else next(filter(None, defaults), run.settings.providers))
    return Wish(names=names, from_caller=bool(providers), everyone=everyone, exclude=run.options.get("exclude") or ())


async def choose_panel(run: Run, wish: Wish) -> Panel:
    """There is always at least one member."""
    return await require_members(run, await resolve(run, wish))


async def resolve(run: Run, wish: Wish) -> Panel:
    excluded = {provider_of(name) for name in wish.exclude}
    refuse_unrecognised(run, sorted(excluded - run.backends.keys()))
    wish = replace(wish, exclude=tuple(excluded))
    return await (_named(run, wish) if wish.names else _detected(run, wish))


async def choose_one(run: Run, wish: Wish) -> Panelist:
    """A panelist named for a role is never replaced by another."""
    panel = await resolve(run, wish)
    refuse_unrecognised(run, panel.unrecognised)
    return (await require_members(run, panel)).members[0]


async def choose_for_role(
    run: Run, wish: Wish, panel: Sequence[Panelist], named: str | None, configured: str | None
) -> Panelist | None:
    """The caller's choice; else the configured one, unless that would send text where the caller did not mean to."""
    name = named or configured
    if name is None or (not named and provider_of(name) in map(provider_of, wish.exclude)):
        return None
    is_on_panel = any(provider_of(name) == each.backend.name for each in panel)
    if not named and name in run.loaded.judges_of_project and not is_on_panel:
        run.warn(f"Ignored the project's judge {name}, who is not on this panel; see `crosscheck trust`.")
        return None
    return await choose_one(run, replace(wish, names=[name], from_caller=True, exclude=(), diff_only=False))


async def require_members(run: Run, panel: Panel) -> Panel:
    if panel.members:
        return panel
    if panel.blocked and not panel.unavailable and not panel.unrecognised:
        raise blocked_by_allowlist(panel.blocked)
    problem = "No chosen model can be used" if panel.left_out else "No model is available"
    raise await too_few(run, panel, ErrorCode.NO_PROVIDERS_AVAILABLE, problem)


async def too_few(run: Run, panel: Panel, code: ErrorCode, problem: str) -> CrosscheckError:
    usable = [member.name for member in (await resolve(run, Wish())).members]
    reasons = "; ".join(f"{name}: {reason.rstrip('.')}" for name, reason in panel.left_out.items())
    return CrosscheckError(
        code,
        f"{problem} ({reasons})." if reasons else f"{problem}.",
        _nearest_provider(run, panel.unrecognised)
        or (f"Available now: {', '.join(usable)}." if usable else HOW_TO_GET_A_PROVIDER),
        unknown=[*panel.unavailable, *panel.unrecognised],
        needs_api_key_in_env=[
            name for name in panel.unavailable if run.backends[provider_of(name)].traits.kind == "api"
        ],
        unrecognised_names=panel.unrecognised,
        available_now=usable,
    )


def warn_of_left_out(run: Run, panel: Panel) -> None:
    run.skipped += [name for name in (*panel.unavailable, *panel.unrecognised) if name not in run.skipped]
    run.blocked += [name for name in panel.blocked if name not in run.blocked]
    for name, reason in panel.left_out.items():
        run.warn(f"Skipped {name}: {reason.rstrip('.')}.")


def refuse_unrecognised(run: Run, names: Sequence[str]) -> None:
    if names:
        raise invalid_argument(
            f"There is no provider called {', '.join(map(repr, names))}.",
            _nearest_provider(run, names) or f"The providers are {', '.join(run.backends)}.",
        )


def _nearest_provider(run: Run, names: Sequence[str]) -> str | None:
    return did_you_mean(provider_of(names[0]), run.backends) if names else None


def strongest_first(run: Run, panelists: Sequence[Panelist]) -> list[Panelist]:
    order = list(run.backends)
    return sorted(panelists, key=lambda panelist: order.index(panelist.backend.name))


def second_seat(panelist: Panelist) -> Panelist:
    """Another model of the same vendor, or else the same one."""
    return panelist.with_model(panelist.backend.models[1]) if panelist.has_other_models else panelist


async def seat(run: Run, name: str, wish: Wish, *, thorough: bool = False) -> tuple[Panelist, Probe]:
    """The panelist that a known provider's name stands for, and whether it can be used."""
    backend, asked = run.backends[provider_of(name)], name.partition(":")[2].strip()
    model = asked or wish.models.get(backend.name) or run.settings.models.get(backend.name)
    try:
        probe = await backend.probe(model, thorough=thorough)
    except Exception as error:  # a user's own lane can raise anything, and the others must still be usable
        probe = Probe(problem=as_crosscheck_error(error).message, misconfigured=True)
    panelist = Panelist(
        name=f"{backend.name}:{asked}" if asked else backend.name,
        backend=backend,
        model=model or next(iter(backend.models), None),
        effort=run.options.get("effort") or wish.effort.get(backend.name),
    )
    return panelist, probe


async def _named(run: Run, wish: Wish) -> Panel:
    panel = Panel()
    names = []
    for name in dict.fromkeys(wish.names):
        backend = run.backends.get(provider_of(name))
        if backend is None:
            panel.unrecognised.append(name)
        elif backend.name in wish.exclude:
            continue
        elif unfit := _why_unfit(run, backend, wish):
            panel.unavailable[backend.name] = unfit
        else:
            names.append(name)
    seated: dict[tuple[str, str | None], tuple[Panelist, Probe]] = {}
    for panelist, probe in await asyncio.gather(*(seat(run, name, wish) for name in names)):
        seated.setdefault((panelist.backend.name, panelist.model), (panelist, probe))
    for panelist, probe in seated.values():
        if probe.problem:
            panel.unavailable[panelist.name] = probe.problem
        elif probe.logged_in is False and _only_the_project_names(run, panelist.backend, wish):
            panel.unavailable[panelist.name] = _NOT_TRUSTED
        else:
            _admit(run, panel, panelist)
    return panel


def _why_unfit(run: Run, backend: Backend, wish: Wish) -> str | None:
    if not (backend.traits.takes_prompt or wish.diff_only):
        return "it takes no prompt, so it can only review a change"
    if backend.traits.joins in ("all", "named") and _only_the_project_names(run, backend, wish):
        return _NOT_TRUSTED
    return None


def _only_the_project_names(run: Run, backend: Backend, wish: Wish) -> bool:
    """Then it must be one that would have been chosen unasked."""
    return backend.name in run.loaded.named_by_project and not wish.from_caller


async def _detected(run: Run, wish: Wish) -> Panel:
    panel = Panel()
    await _add_detected(run, wish, panel, {"detected", "last-resort", "all"} if wish.everyone else {"detected"})
    if not wish.everyone:
        if not panel.members:
            await _add_detected(run, wish, panel, {"last-resort"})
        panel = replace(panel, members=_without_repeats(panel.members))
    # A broken set-up of something that nobody asked for matters only when it leaves nobody.
    return replace(panel, unavailable={}) if panel.members else panel


async def _add_detected(run: Run, wish: Wish, panel: Panel, joins: set[str]) -> None:
    names = [
        name
        for name, backend in run.backends.items()
        if backend.traits.joins in joins and name not in wish.exclude
        if wish.diff_only or backend.traits.takes_prompt
    ]
    for panelist, probe in await asyncio.gather(*(seat(run, name, wish) for name in names)):
        if probe.problem and probe.misconfigured:
            panel.unavailable[panelist.name] = probe.problem
        elif not probe.problem and probe.logged_in is not False:
            _admit(run, panel, panelist)


def _without_repeats(members: list[Panelist]) -> list[Panelist]:
    """Leaves out an API whose vendor's CLI is there, and the CLI that is calling us, which wants another opinion."""
    by_name = {member.name: member for member in members}
    covered = {member.backend.traits.vendor for member in members}
    kept = [
        replace(member, stand_in=by_name.get(member.backend.traits.vendor or ""))
        for member in members
        if member.name not in covered
    ]
    return [member for member in kept if not member.backend.traits.is_host] or kept


def _admit(run: Run, panel: Panel, panelist: Panelist) -> None:
    if run.allows(panelist.backend.name):
        panel.members.append(panelist)
    else:
        panel.blocked.append(panelist.name)
