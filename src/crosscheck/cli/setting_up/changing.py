"""`config set` and `config unset`. Nothing is written unless the whole file would then be usable."""

from typing import Any

from msgspec import Struct, to_builtins

from crosscheck.backends.local.address import base_url
from crosscheck.cli.setting_up.effective import is_variable_name, without_secrets
from crosscheck.cli.setting_up.naming import proper_name, seats_by_key
from crosscheck.cli.setting_up.typed_values import read_value
from crosscheck.cli.setting_up.user_file import Draft
from crosscheck.engine.panel import refuse_unrecognised
from crosscheck.engine.run import Run
from crosscheck.errors import CrosscheckError, invalid_argument
from crosscheck.settings.editing import Changes
from crosscheck.settings.keys import Key, dotted, leaves, parse_key, tables_by_provider, type_of
from crosscheck.settings.model import provider_of
from crosscheck.system.http import is_http_url


class Edit(Struct, frozen=True, kw_only=True):
    tool: str
    path: str
    key: str
    value: Any
    """None when it was removed."""
    changed: bool
    warnings: list[str] = []


async def set_value(run: Run, typed_key: str, typed_value: str) -> Edit:
    key, draft = parse_key(typed_key.strip()), Draft(run)
    value = read_value(key, typed_value)
    changes = dict(leaves(value, key)) if isinstance(value, dict) else {key: value}
    preview = _apply(draft, changes)
    if dotted(key) in (*seats_by_key(preview.settings), "provider_allowlist"):
        value = _proper_names(preview, value)
        changes = {key: value}
        preview = _apply(draft, changes)
    for leaf, held in changes.items():
        _refuse_if_unusable(preview, leaf, held)
    draft.save()
    shown = without_secrets(preview, value, key[-1])
    warnings = _overridden(run, changes)
    return Edit(
        tool=run.tool, path=str(draft.path), key=dotted(key), value=shown, changed=draft.changed, warnings=warnings
    )


async def unset_value(run: Run, typed_key: str) -> Edit:
    key, draft = parse_key(typed_key.strip()), Draft(run)
    _apply(draft, {key: None})
    if not draft.changed:
        type_of(key)  # a misspelt key can be removed from the file, and is an error when it is not there
    draft.save()
    return Edit(tool=run.tool, path=str(draft.path), key=dotted(key), value=None, changed=draft.changed)


def _apply(draft: Draft, changes: Changes) -> Run:
    draft.change(changes)
    try:
        preview = draft.preview()
        _ = preview.backends  # building them checks lanes, instances and the pricing file
    except CrosscheckError as error:
        together = "Keys that are needed together can be set as one table: {a = 1, b = 2}."
        hint = together if "missing required field" in error.message else error.hint
        reason = error.message.removeprefix(f"Cannot use {draft.path}: ")
        message = f"Nothing was changed, since your config would not be valid. {reason[0].upper()}{reason[1:]}"
        raise CrosscheckError(error.code, message, hint) from error
    return preview


def _proper_names(run: Run, typed: str | list[str]) -> str | list[str]:
    if isinstance(typed, list):
        return [str(_proper_names(run, name)) for name in typed]
    _refuse_unless_known(run, provider_of(name := proper_name(run, typed)))
    return name


def _refuse_unless_known(run: Run, provider: str) -> None:
    refuse_unrecognised(run, [] if provider in run.backends else [provider])


def _refuse_if_unusable(run: Run, key: Key, value: Any) -> None:
    """What has the right type and still could not work."""
    for table in tables_by_provider(run.settings):
        if key[: len(table)] == table:
            _refuse_unless_known(run, key[len(table)])
    if not isinstance(value, str):
        return
    if key[-1].endswith("_host") and base_url(value, default_port=80) is None:
        raise invalid_argument(f"That is not an address for {dotted(key)}.", "Write it like localhost:8080.")
    if key[-1] == "base_url" and not is_http_url(value):
        raise invalid_argument(f"That is not an address for {dotted(key)}.", "Start it with http:// or https://.")
    if key[-1] == "api_key_env" and not is_variable_name(value):
        raise invalid_argument(f"{dotted(key)} takes a variable's name.", "Keep the key itself in that variable.")


def _overridden(run: Run, changes: Changes) -> list[str]:
    try:
        effective = dict(leaves(to_builtins(run.settings)))
    except CrosscheckError as error:  # a project's file; the user's has just been checked
        return [error.message]
    keys = [dotted(key) for key, value in changes.items() if effective.get(key) != value]
    return [f"Here, the environment or the project overrides {key}; see `crosscheck config show`." for key in keys]
