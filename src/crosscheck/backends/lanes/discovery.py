"""Finds the lanes: built in, in the user's config folder, and from installed packages."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from crosscheck.backends.backend import Backend
from crosscheck.backends.lanes.lane import LaneBackend
from crosscheck.backends.lanes.manifest import Manifest, invalid_manifest, parse_manifest
from crosscheck.backends.lanes.variables import DEPTH_VARIABLE
from crosscheck.backends.prices import Prices
from crosscheck.errors import CrosscheckError, ErrorCode
from crosscheck.settings import config_files
from crosscheck.settings.environment import Environment
from crosscheck.settings.model import Instance, Settings

_BUILT_IN = Path(__file__).with_name("manifests")
_ENTRY_POINTS = re.compile(r"^\[crosscheck\.lanes\]$(.*?)(?=^\[|\Z)", re.MULTILINE | re.DOTALL)


def lane_backends(settings: Settings, env: Environment, prices: Prices) -> list[Backend]:
    if env.is_on(DEPTH_VARIABLE):
        raise CrosscheckError(
            ErrorCode.CONFIG_INVALID,
            "crosscheck was started by one of its own reviewers, and will not start more.",
            f"Answer without crosscheck. If this is not a reviewer, unset {DEPTH_VARIABLE}.",
        )
    manifests = lane_manifests(env)
    for slug in settings.lanes.keys() - manifests.keys():
        raise _no_such_lane(f"lanes.{slug}", slug, manifests)
    backends: list[Backend] = [LaneBackend(manifest, settings, env, prices) for manifest in manifests.values()]
    for name, instance in settings.review.reviewer_instances.items():
        backends.append(LaneBackend(_lane_of(name, instance, manifests), settings, env, prices, instance_name=name))
    return backends


def lane_flags(env: Environment) -> dict[str, str]:
    """The lane that each command-line switch names."""
    return {flag: manifest.slug for manifest in lane_manifests(env).values() for flag in manifest.switches}


def _lane_of(name: str, instance: Instance, manifests: dict[str, Manifest]) -> Manifest:
    key = f"review.reviewer_instances.{name}"
    by_flag = (manifest for manifest in manifests.values() if instance.cli in manifest.switches)
    manifest = manifests.get(instance.cli) or next(by_flag, None)
    if manifest is None:
        raise _no_such_lane(f"{key}.cli", instance.cli, manifests)
    if instance.agent and not (manifest.has_agents or "agent" in manifest.placeholders):
        raise config_files.invalid_file("the configuration", f"`{key}.agent` is set, and {manifest.slug} has no agents")
    return manifest


def _no_such_lane(key: str, slug: str, manifests: dict[str, Manifest]) -> CrosscheckError:
    return config_files.invalid_file(
        "the configuration", f"`{key}` names {slug!r}; the lanes are {', '.join(manifests)}"
    )


def lane_manifests(env: Environment) -> dict[str, Manifest]:
    """By slug. The user's files are read for each call, so that a running server sees them change."""
    return _overlaid(_installed(tuple(sys.path)), _files_in(env.config_folder / "lanes"))


@cache
def _installed(import_path: tuple[str, ...]) -> dict[str, Manifest]:
    from_packages = dict.fromkeys(_load(source, target) for source, target in _entry_points(import_path))
    return _overlaid(_overlaid({}, _files_in(_BUILT_IN)), from_packages)


def _overlaid(below: dict[str, Manifest], paths: Iterable[Path]) -> dict[str, Manifest]:
    """One with the same slug replaces that below, so a user can correct a built-in lane when its CLI changes."""
    found = dict(below)
    sources: dict[str, Path] = {}
    for path in paths:
        manifest = parse_manifest(str(path), config_files.read_config_file(path))
        if sources.setdefault(manifest.slug, path) != path:
            raise invalid_manifest(str(path), f"{sources[manifest.slug]} has the same `slug`")
        for other in found.values():
            if other.slug != manifest.slug and (shared := set(other.switches) & set(manifest.switches)):
                raise invalid_manifest(str(path), f"--{min(shared)} belongs to {other.slug}; choose other `flags`")
        found[manifest.slug] = manifest
    return found


def _files_in(folder: Path) -> list[Path]:
    return [folder / name for name in sorted(_names_in(folder)) if name.endswith(".toml") and not name.startswith(".")]


def _names_in(folder: Path | str) -> list[str]:
    try:
        return os.listdir(folder)  # noqa: PTH208 - a Path for each installed package would take milliseconds
    except OSError:
        return []


def _entry_points(import_path: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """Read directly: importing `importlib.metadata` takes longer than everything else that finding lanes does."""
    for folder in import_path:
        # `python -m` and `-c` put the current folder on the path, and that may be the repository under review.
        if Path(folder).resolve() == Path.cwd():
            continue
        for name in sorted(name for name in _names_in(folder) if name.endswith(".dist-info")):
            source = f"{folder}{os.sep}{name}{os.sep}entry_points.txt"
            if os.path.isfile(source) and (group := _ENTRY_POINTS.search(Path(source).read_text("utf-8", "replace"))):  # noqa: PTH113
                yield from ((source, target) for target in re.findall(r"(?m)^[^#;=\n]+=\s*(\S+)", group[1]))


def _load(source: str, target: str) -> Path:
    from pkgutil import resolve_name

    try:
        return Path(resolve_name(target))
    except Exception as error:  # importing another package can raise anything
        raise invalid_manifest(source, f"`{target}` does not give a manifest's path ({error})") from error
