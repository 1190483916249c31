"""The settings in effect, where each comes from, and none of the secrets that they may hold."""

import re
from typing import Any, Literal

from msgspec import Struct, convert, to_builtins

from crosscheck.engine.run import Run
from crosscheck.settings import config_files, layers
from crosscheck.settings.keys import Key, dotted, leaves
from crosscheck.settings.model import Settings

Source = Literal["default", "user", "project", "environment"]


class EffectiveSettings(Struct, frozen=True, kw_only=True):
    tool: str
    path: str
    settings: dict[str, Any]
    sources: dict[str, Source]
    """By dotted key."""
    warnings: list[str]


async def effective_settings(run: Run) -> EffectiveSettings:
    shown, path = to_builtins(run.settings), run.env.config_file.absolute()
    # Any variable that ends in _MODEL is read as a model, and most belong to other programs.
    for table in (shown["models"], shown["review"]["models"]):
        for name in [name for name in table if name not in run.backends and run.env.get(f"{name.upper()}_MODEL")]:
            del table[name]
    user = layers.parse(str(path), config_files.read_config_file(path)) if path.exists() else {}
    written = dict(leaves(user))
    users_own = dict(leaves(to_builtins(convert(user, Settings))))
    without_project = dict(leaves(to_builtins(layers.load(run.env, None, {}).settings)))

    def source(key: Key, value: object) -> Source:
        if key not in without_project or value != without_project[key]:
            return "project"
        return "environment" if value != users_own.get(key) else "user" if key in written else "default"

    sources = {dotted(key): source(key, value) for key, value in leaves(shown)}
    return EffectiveSettings(
        tool=run.tool, path=str(path), settings=without_secrets(run, shown), sources=sources, warnings=run.warnings
    )


def without_secrets(run: Run, value: Any, name: str = "") -> Any:
    if isinstance(value, dict):
        return {inner: without_secrets(run, held, inner) for inner, held in value.items()}
    if isinstance(value, list):
        return [without_secrets(run, item) for item in value]
    if not isinstance(value, str):
        return value
    if name.endswith(("_url", "_host")):
        value = re.sub(r"\?.*", "?[REDACTED]", re.sub(r"^(\w+://)?.*@", r"\1[REDACTED]@", value))
    elif name == "api_key_env" and not is_variable_name(value):
        return "[REDACTED]"
    return run.mask(value)


def is_variable_name(text: str) -> bool:
    """As opposed to the key itself, pasted in its place."""
    return bool(re.fullmatch(r"[A-Z_][A-Z0-9_]*|[a-z_]+", text))
