"""Looks at everything that a review depends on. One thing that is broken does not hide another."""

import asyncio
import re
import sqlite3
from collections.abc import Awaitable
from typing import Literal

from msgspec import Struct

from crosscheck.backends.backend import Probe, Prompt
from crosscheck.backends.panelist import Panelist
from crosscheck.backends.reply import Usage
from crosscheck.cli.setting_up.detection import default_panel, probe_afresh, why_unusable
from crosscheck.cli.setting_up.naming import seats_by_key
from crosscheck.engine.panel import HOW_TO_GET_A_PROVIDER
from crosscheck.engine.run import Run
from crosscheck.engine.structured import TEXT
from crosscheck.engine.wording import cost, duration, names
from crosscheck.errors import CrosscheckError, as_crosscheck_error
from crosscheck.settings import layers
from crosscheck.settings.environment import Environment
from crosscheck.settings.model import provider_of
from crosscheck.store.database import unusable
from crosscheck.store.folder import state_folder
from crosscheck.system.git import Git
from crosscheck.system.sandbox.running import find_sandbox

_OLDEST_GIT = (2, 31)
_TINY_PROMPT = Prompt("This is a connection test. Use no tools.", "Reply with the one word: ready")


class Check(Struct, frozen=True):
    name: str
    status: Literal["ok", "warning", "problem"]
    detail: str
    remedy: str | None = None


class Checkup(Struct, frozen=True, kw_only=True):
    tool: str
    ok: bool
    live: bool
    checks: list[Check]
    usage: Usage


async def check(run: Run, *, live: bool) -> Checkup:
    root = run.root  # a wrong --repo is bad usage, not a finding
    settings = await _guarded("settings", _settings(run))
    checks = [*settings, *await _guarded("git", _git(Git(root or run.runtime.cwd, run.env.variables), bool(root)))]
    if _passed(settings):
        storage = [*await _guarded("state", _state(run)), *await _guarded("database", _database(run))]
        if live and not _passed(storage):
            storage.append(Check("live", "warning", "No call was made, since none could be recorded."))
        checks += [
            *storage,
            await _sandbox(run),
            *await _guarded("providers", _providers(run, live and _passed(storage))),
        ]
    else:
        checks.append(Check("the rest", "warning", "Storage and providers cannot be checked without the settings."))
    return Checkup(tool=run.tool, ok=_passed(checks), live=live, checks=checks, usage=run.usage)


def _passed(checks: list[Check]) -> bool:
    return all(each.status != "problem" for each in checks)


async def _guarded(name: str, checking: Awaitable[list[Check]]) -> list[Check]:
    try:
        return await checking
    except (CrosscheckError, OSError) as raised:
        error = as_crosscheck_error(raised)
        return [Check(name, "problem", error.message, error.hint)]


async def _settings(run: Run) -> list[Check]:
    _ = run.backends  # building them reads the settings, the lanes' manifests and the pricing file
    files = [str(run.env.config_file)] if run.env.config_file.exists() else []
    files += layers.read_project_files(run.root) if run.root else ()
    checks = [Check("settings", "ok", ", ".join(files) or "the defaults; there is no config file")]
    return checks + [Check("settings", "warning", warning) for warning in run.warnings] + _kept_keys(run.env)


def _kept_keys(env: Environment) -> list[Check]:
    used = env.from_keys_file
    checks = [Check("keys", "ok", f"{names(used)} from {env.keys_file}")] if used else []
    for provider, table in env.kept.items():
        if any(env.get(name) != (value or None) for name, value in table.items()):
            detail = f"The environment overrides what {env.keys_file} holds for {provider}, but a host may use that."
            checks.append(Check("keys", "warning", detail, "To replace it, run `crosscheck install HOST --keys`."))
    return checks


async def _git(git: Git, in_repository: bool) -> list[Check]:
    said = (await git.output("version")).decode(errors="replace").strip().removeprefix("git version ")
    if tuple(map(int, re.findall(r"\d+", said)[:2])) < _OLDEST_GIT:
        return [Check("git", "problem", f"{said} is too old.", "Install git {}.{} or later.".format(*_OLDEST_GIT))]
    if not in_repository:
        return [Check("git", "ok", f"{said} · this folder is not in a repository")]
    await git.output("rev-parse", "--git-dir")  # refused where another user owns the repository
    return [Check("git", "ok", f"{said} · {git.root}")]


async def _state(run: Run) -> list[Check]:
    folder, warning = await state_folder(run.env, run.root)
    return [Check("state", "warning" if warning else "ok", warning or str(folder))]


async def _database(run: Run) -> list[Check]:
    database = await run.storage.database()
    if database is None:
        return [Check("database", "ok", "switched off, so there is no cache and no daily cost limit")]
    path = database.execute("PRAGMA database_list").fetchone()[2]
    try:
        if (damage := database.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(damage)
    except sqlite3.Error as error:
        raise unusable(path, error) from error
    return [Check("database", "ok", path)]


async def _sandbox(run: Run) -> Check:
    shell, tests = run.settings.shell, run.settings.tests
    try:
        sandbox = await find_sandbox(run.env.variables)
    except CrosscheckError as error:
        if shell.allow_unsandboxed:
            return Check("sandbox", "warning", f"{error.message} Commands run with no isolation.", error.hint)
        if shell.enabled or tests.enabled:
            return Check("sandbox", "problem", error.message, error.hint)
        return Check("sandbox", "warning", f"{error.message} Only --prove, tests and shell checks need it.", error.hint)
    switches = (
        f"{name} {'on' if is_on else 'off'}" for name, is_on in (("shell", shell.enabled), ("tests", tests.enabled))
    )
    return Check("sandbox", "ok", " · ".join([sandbox.isolation, *switches]))


async def _providers(run: Run, live: bool) -> list[Check]:
    """Leaves out those that the user neither has nor asks for."""
    chosen = {name: key for key, named in seats_by_key(run.settings).items() for name in named if name}
    unknown = [name for name in chosen if provider_of(name) not in run.backends]
    checks = [Check(name, "problem", "No provider has this name.", f"Correct {chosen[name]}.") for name in unknown]
    asked = [name for name in dict.fromkeys([*run.backends, *chosen]) if name not in unknown]
    seats = await probe_afresh(run, asked)
    if live:
        run.use_state(None)
    found = (_provider(run, *seat, chosen.get(name), live) for name, seat in zip(asked, seats, strict=True))
    checks += filter(None, await asyncio.gather(*found))
    if members := (await default_panel(run)).members:
        return [*checks, Check("panel", "ok", f"{names(member.name for member in members)} would review")]
    return [*checks, Check("panel", "problem", "Nobody is available to review.", HOW_TO_GET_A_PROVIDER)]


async def _provider(run: Run, panelist: Panelist, probe: Probe, chosen_by: str | None, live: bool) -> Check | None:
    name, traits = panelist.name, panelist.backend.traits
    if problem := why_unusable(run, panelist, probe):
        if chosen_by:
            return Check(name, "problem", problem, f"Fix that, or change {chosen_by}.")
        # Having a program that one does not use is no fault; a wrong variable or address is.
        return Check(name, "warning" if probe.path else "problem", problem) if probe.misconfigured else None
    facts = [probe.version, "logged in" if probe.logged_in else None, panelist.model]
    if live and traits.evidence_class == "diff-only":
        facts.append("not called, since it takes no prompt")
    elif live and not chosen_by and (not traits.read_only or probe.logged_in is False):
        facts.append("not called, since it runs only when named")
    elif live:
        reply = await run.ask(panelist, _TINY_PROMPT, TEXT, purpose="doctor")
        if reply.failure and not reply.value:
            retry = "It may pass: try again." if reply.failure.kind.transient else None
            return Check(
                name, "problem", reply.failure.message, retry or f"Fix that, or leave it out with --exclude {name}."
            )
        facts[-1] = reply.model
        facts += [f"answered in {duration(reply.usage.wall_ms)}", cost(reply.usage)]
    return Check(name, "ok", " · ".join(filter(None, facts)) or "found")
