"""Builds the settings from their layers. Later wins: defaults, user file, project files, environment."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

from crosscheck.settings import trust
from crosscheck.settings.config_files import convert, decode_json, decode_toml, invalid_file, read_config_file
from crosscheck.settings.environment import Environment
from crosscheck.settings.model import ReviewSettings, Settings

PLANNING_FILE = ".planning/config.json"
PROJECT_FILES = ("crosscheck.toml", PLANNING_FILE)
Layer = dict[str, Any]


class Loaded(msgspec.Struct, frozen=True):
    settings: Settings
    warnings: list[str]
    """One for whatever a project file asked for that it may not have."""
    named_by_project: set[str]
    """Providers that only an untrusted project file names."""
    judges_of_project: set[str]
    """Who an untrusted project file names as judge or moderator."""
    test_commands: list[str] = []
    """Those that the project lists. The user's own config cannot name any, since they would run in every repository."""
    trusts_test_commands: bool = False


def load(env: Environment, root: Path | None, project_files: Mapping[str, bytes], given: Layer | None = None) -> Loaded:
    """`given` comes from a program that uses crosscheck as a library, and outranks the rest."""
    if env.fault:
        raise env.fault.with_traceback(None)
    merged = _user_layer(env)
    warnings = []
    named_by_project: set[str] = set()
    judges: set[str] = set()
    commands, trusts_commands = [], False
    for name, content in project_files.items():
        layer, reserved = trust.without_consent(parse(name, content))
        if reserved:
            warnings.append(f"Ignored {', '.join(reserved)} in {name}: only your own config can set that.")
        is_trusted = root is not None and trust.is_trusted(env, root, name, content)
        if "commands" in layer.get("tests", {}):
            commands, trusts_commands = layer["tests"]["commands"], is_trusted
        if not is_trusted:
            before = convert("the configuration", merged, Settings)
            layer, refused = trust.restrict(layer, before)
            own = convert(name, layer, Settings)
            named_by_project |= trust.named_providers(own) - trust.named_providers(before)
            judges |= {each for each in (own.review.judge, own.moderator) if each}
            if refused:
                warnings.append(
                    f"Ignored {', '.join(refused)} in {name}: a project file may set that only after you have read it "
                    "and run `crosscheck trust`."
                )
        merged = _merge(merged, layer)
    settings = convert("the configuration", _merge(_merge(merged, _environment_layer(env)), given or {}), Settings)
    return Loaded(settings, warnings, named_by_project, judges, commands, trusts_commands)


def read_project_files(root: Path) -> dict[str, bytes]:
    found = {}
    for name in PROJECT_FILES:
        path = root / name
        if path.is_file():
            if not path.resolve().is_relative_to(root):
                raise invalid_file(name, "it is a link to a file outside the repository")
            found[name] = read_config_file(path)
    return found


def parse(name: str, content: bytes) -> Layer:
    data = _planning_layer(name, decode_json(name, content)) if _is_planning_file(name) else decode_toml(name, content)
    convert(name, data, Settings)
    return dict(data)


def _is_planning_file(name: str) -> bool:
    return ".planning/" in name and name.endswith("/config.json")


def _planning_layer(name: str, data: object) -> Layer:
    """That file belongs to a planning tool: only the keys of its `review` table that we know are ours."""
    review = (data.get("review") or {}) if isinstance(data, dict) else None
    if not isinstance(review, dict):
        raise invalid_file(name, "expected an object, with an object under `review`")
    ours = {key: value for key, value in review.items() if key in ReviewSettings.__struct_fields__}
    return {"review": _without_nulls(ours)}


def _without_nulls(value: Any, depth: int = 3) -> Any:
    """Planning tools write null for what is not set."""
    if not (depth and isinstance(value, dict)):
        return value
    return {key: _without_nulls(each, depth - 1) for key, each in value.items() if each is not None}


def _user_layer(env: Environment) -> Layer:
    path = env.config_file
    if not env.get("CROSSCHECK_CONFIG") and not path.exists():
        return {}
    return parse(str(path), read_config_file(path))


def _environment_layer(env: Environment) -> Layer:
    layer: Layer = {"models": dict(_models_from(env)), "storage": {}}
    if env.get("CROSSCHECK_DB_DISABLED"):
        layer["storage"]["disabled"] = env.is_on("CROSSCHECK_DB_DISABLED")
    if path := env.get("CROSSCHECK_DB_PATH"):
        layer["storage"]["db_path"] = path
    if path := env.get("CROSSCHECK_TRANSCRIPTS_DIR"):
        layer["storage"]["transcripts_dir"] = path
    if env.is_on("CROSSCHECK_REJECT_CONFIG_DRIFT"):
        layer["config_pinning"] = {"reject_drift": True}
    if path := env.get("CROSSCHECK_PRICING_PATH"):
        layer["pricing_path"] = path
    # The environment outranks the files, so it also replaces a model that they pin for reviews.
    layer["review"] = {"models": layer["models"]}
    return layer


def _models_from(env: Environment) -> Iterator[tuple[str, str]]:
    for name in env.variables:
        if name.endswith("_MODEL") and (model := env.get(name)):
            yield name.removesuffix("_MODEL").lower(), model


def _merge(lower: Layer, upper: Layer) -> Layer:
    merged = dict(lower)
    for key, value in upper.items():
        below = merged.get(key)
        merged[key] = _merge(below, value) if isinstance(below, dict) and isinstance(value, dict) else value
    return merged
