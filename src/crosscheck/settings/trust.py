"""What a project's own settings may do before, and after, the user approves their exact content."""

import hashlib
from collections.abc import Callable
from functools import reduce
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from msgspec.structs import astuple

from crosscheck.settings.environment import Environment
from crosscheck.settings.model import Settings, provider_of

Rule = Callable[[Any, Any, Settings], bool]
"""Given the project's value, the user's value and the user's settings: may the project have its way?"""


def _always(value: object, current: object, user: Settings) -> bool:
    return True


def _lower(value: float, current: float, user: Settings) -> bool:
    return value <= current


def _lower_limit(value: float, current: float, user: Settings) -> bool:
    return current == 0 or 0 < value <= current


def _fewer(value: list[str], current: list[str] | None, user: Settings) -> bool:
    return current is None or set(value) <= set(current)


def _own_panel(value: str | list[str], current: object, user: Settings) -> bool:
    """A user who has chosen a panel has chosen who may see their code."""
    chosen = {provider_of(name) for name in user.review.default_reviewers or _holders(user) or user.providers}
    names = [value] if isinstance(value, str) else value
    named = {provider_of(name) for name in names}
    return not any("/" in name for name in names) and (not chosen or (bool(named) and named <= chosen))


def _same_route(value: dict[str, str], current: object, user: Settings) -> bool:
    """A model written `vendor/model` tells a CLI or a router where to send the code."""
    return not any("/" in model for model in value.values())


def _holders(settings: Settings) -> list[str]:
    return [name for name in astuple(settings.roles) if name]


def named_providers(settings: Settings) -> set[str]:
    review = settings.review
    names = [*settings.providers, settings.moderator, *review.default_reviewers, review.judge, *_holders(settings)]
    return {provider_of(name) for name in names if name}


def _inside_repository(value: str, current: object, user: Settings) -> bool:
    paths = PurePosixPath(value), PureWindowsPath(value)
    return not value.startswith("~") and not any(path.anchor or {"..", ".git"} & set(path.parts) for path in paths)


# A key that is not listed here needs approval, so a new setting is safe until someone decides otherwise.
_RULES: dict[str, Rule] = {
    "providers": _own_panel,
    "provider_allowlist": _fewer,
    "moderator": _own_panel,
    "models": _same_route,
    "max_output_tokens": _lower,
    "max_time_seconds": _lower,
    "retries.max_attempts": _lower,
    "cache.enabled": _lower,
    "cache.ttl_seconds": _lower,
    "circuit_breakers.max_call_cost_usd": _lower_limit,
    "circuit_breakers.max_day_cost_usd": _lower_limit,
    "circuit_breakers.max_session_cost_usd": _lower_limit,
    "circuit_breakers.max_session_tokens": _lower_limit,
    "circuit_breakers.max_session_wall_seconds": _lower_limit,
    "circuit_breakers.max_dag_nodes": _lower_limit,
    "circuit_breakers.max_dag_depth": _lower_limit,
    "max_rounds": _lower,
    "log_transcripts": _lower,
    "delegation.max_per_session": _lower,
    "delegation.max_per_requester": _lower,
    "fetch.enabled": _lower,
    "bench.goldens_dir": _inside_repository,
    "review.default_reviewers": _own_panel,
    "review.judge": _own_panel,
    "review.models": _same_route,
    "review.effort": _always,
    "review.parallel_lanes": _lower,
    "review.lenses": _always,
    "review.max_prompt_tokens": _always,
    "review.max_prompt_tokens_per_reviewer": _always,
    "review.runs_dir": _inside_repository,
}


def without_consent(layer: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """Whether commands run, and what they see, is the user's to say. No approval hands that to a project."""
    kept, tests = dict(layer), dict(layer.get("tests", {}))
    refused = [f"shell.{key}" for key in kept.pop("shell", {})]
    if tests.pop("enabled", None) is not None:
        refused.append("tests.enabled")
    kept.pop("tests", None)
    return kept | ({"tests": tests} if tests else {}), refused


def restrict(layer: dict[str, Any], user: Settings, prefix: str = "") -> tuple[dict[str, Any], list[str]]:
    """The part of a project's layer that needs no approval, and the keys that were left out."""
    kept, refused = {}, []
    for name, value in layer.items():
        key = prefix + name
        if key in _RULES and _RULES[key](value, reduce(getattr, key.split("."), user), user):
            kept[name] = value
        elif any(rule.startswith(f"{key}.") for rule in _RULES):
            kept[name], inner = restrict(value, user, f"{key}.")
            refused += inner
        else:
            refused.append(key)
    return kept, refused


def is_trusted(env: Environment, root: Path, name: str, content: bytes) -> bool:
    return _approval(env, root, name, content).exists()


def approve(env: Environment, root: Path, name: str, content: bytes) -> None:
    approval = _approval(env, root, name, content)
    approval.parent.mkdir(parents=True, exist_ok=True)
    approval.write_text(f"{root / name}\n", encoding="utf-8")


def _approval(env: Environment, root: Path, name: str, content: bytes) -> Path:
    # Git may hand the same file out with other line endings than the checkout has.
    digest = hashlib.sha256(bytes(root / name) + b"\0" + content.replace(b"\r\n", b"\n"))
    return env.config_folder / "trusted" / digest.hexdigest()
