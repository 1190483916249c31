"""The steps of `install`, and of undoing it. One that fails does not hide what the others did."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Literal

from crosscheck.cli.installing import keeping, skills
from crosscheck.cli.installing.entry import entry_for, is_ours, merged
from crosscheck.cli.installing.host_file import NAME, Entry, HostFile, UneditableError, snippet
from crosscheck.cli.installing.hosts import HOSTS, Host, config_of, folder_of
from crosscheck.cli.installing.outcome import Installation, Step
from crosscheck.engine.wording import names
from crosscheck.settings.environment import Environment
from crosscheck.settings.keys import dotted, leaves


def preview(name: str, env: Environment) -> Installation:
    host = HOSTS[name]
    config, entry = config_of(host, env), entry_for(host, env, list(keeping.providers_by_variable(env)))
    steps = [Step("server", str(config), "planned")]
    steps += [Step("skill", str(path), "planned") for path, _ in _skills(host, env)]
    return Installation(
        host=name, steps=steps, snippet=snippet(config, host.table, entry), next_step="Nothing was changed."
    )


def install(name: str, env: Environment, *, force: bool, may_keep: Callable[[str], bool]) -> Installation:
    host, providers = HOSTS[name], keeping.providers_by_variable(env)
    config, entry = config_of(host, env), entry_for(host, env, list(providers))
    unkept = keeping.not_yet_kept(env, providers)
    variables = [variable for table in unkept.values() for variable, value in table.items() if value]
    # Asked first: a running host may rewrite its config while the question waits.
    keeps = bool(unkept) and may_keep(f"Keep {names(variables)} in {env.keys_file}, which only you can read?")

    server = _attempt("server", config, partial(_register, host, config, entry, force=force))
    steps, warnings = [server], []
    for path, text in _skills(host, env):
        steps.append(_attempt("skill", path, partial(skills.add, path, text, force=force)))
    if keeps:
        steps.append(_attempt("keys", env.keys_file, partial(keeping.keep, env, unkept)))
    elif unkept:
        warnings.append(f"{host.title} may not have {names(variables)}. Add --keys to keep a private copy for it.")

    if server.action == "failed":
        to_paste, next_step = snippet(config, host.table, entry), f"Add that to the file, then restart {host.title}."
        return Installation(host=name, steps=steps, snippet=to_paste, warnings=warnings, next_step=next_step)
    examples = [f"`{host.skill_command} code --uncommitted`"] if host.skill_command else []
    next_step = f"Restart {host.title}, then try {' or '.join([*examples, '`xc should we shard this table?`'])}"
    return Installation(host=name, steps=steps, warnings=warnings, next_step=next_step)


def uninstall(name: str, env: Environment, *, force: bool) -> Installation:
    host = HOSTS[name]
    config, entry = config_of(host, env), entry_for(host, env, list(keeping.providers_by_variable(env)))
    steps = [_attempt("server", config, partial(_unregister, host, config, entry, force=force))]
    steps += [_attempt("skill", path, partial(skills.remove, path, force=force)) for path, _ in _skills(host, env)]
    if env.keys_file.exists():
        steps.append(Step("keys", str(env.keys_file), "kept", "Other hosts may use it. Delete it when none does."))
    return Installation(host=name, steps=steps)


def _skills(host: Host, env: Environment) -> list[tuple[Path, str]]:
    return list(skills.shipped(folder_of(host, env) / "skills")) if host.skill_command else []


def _attempt(what: Literal["server", "skill", "keys"], path: Path, step: Callable[[], Step]) -> Step:
    try:
        return step()
    except (UneditableError, OSError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        return Step(what, str(path), "failed", f"Left as it was: {reason}.")


def _register(host: Host, config: Path, entry: Entry, *, force: bool) -> Step:
    file = HostFile(config, host.table)
    if file.entry and not force:
        _require_ours(file.entry, "replaces")
        entry = merged(file.entry, entry)
    if entry == file.entry:
        return Step("server", str(config), "unchanged")
    file.save(entry)
    return Step("server", str(config), "added" if file.entry is None else "updated")


def _unregister(host: Host, config: Path, entry: Entry, *, force: bool) -> Step:
    file = HostFile(config, host.table)
    if file.entry is None:
        return Step("server", str(config), "absent")
    if not force:
        _require_ours(file.entry, "removes")
    file.save(None)
    usual = dict(leaves(entry))
    additions = [dotted(key) for key, _ in leaves(file.entry) if key not in usual]
    return Step("server", str(config), "removed", f"With it went {names(additions)}." if additions else None)


def _require_ours(entry: Entry, verb: str) -> None:
    if not is_ours(entry):
        raise UneditableError(f"its `{NAME}` server starts something other than crosscheck-mcp; --force {verb} that")
