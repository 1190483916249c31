"""What there is to know about a lane, as data. docs/lanes.md describes every key."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from crosscheck.backends.backend import EvidenceClass, Joins
from crosscheck.errors import CrosscheckError
from crosscheck.settings import config_files
from crosscheck.settings.model import Effort, ProviderName

_PLACEHOLDER = re.compile(r"\{([a-z_]+)\}")
_PLACEHOLDERS = ("model", "effort", "agent", "snapshot", "scratch", "prompt_file", "files")
_PLUG_IN = re.compile(r"\w+(\.\w+)*:\w+")
_ADAPTERS = Path(__file__).with_name("adapters")

Text = Annotated[str, Meta(pattern=r"^[^\x00]*\Z")]
Variable = Annotated[str, Meta(pattern=r"^[A-Za-z_][A-Za-z0-9_]*\*?\Z")]


class Variables(Struct, frozen=True, forbid_unknown_fields=True):
    set: dict[Variable, Text] = {}
    inherit: list[Variable] = []
    keys: list[Variable] = []
    """Each pays per token, so they are withheld from a CLI that is logged in."""
    key_addresses: list[Variable] = []
    """Where the keys go. They are withheld with them, or the login would be sent there instead."""


class Login(Struct, frozen=True, forbid_unknown_fields=True):
    command: list[Text] | None = None
    """Arguments with which the program exits 0 only if it is logged in."""
    check: str | None = None
    remedy: str | None = None
    files: list[Text] = []
    """A change to any of these ends the cached answer."""
    files_while_logged_out: list[Text] = []
    """The same, for files that change too often to watch for long."""


class Manifest(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    slug: ProviderName
    program: Annotated[str, Meta(pattern=r"^[^\x00]+\Z")]
    args: list[Text | list[Text]] = []
    flags: list[Annotated[str, Meta(pattern=r"^(?!no-)[a-z][a-z0-9-]*\Z")]] | None = None
    install: str | None = None
    vendor: str | None = None
    destination: str | None = None
    evidence_class: EvidenceClass = "source-grounded"
    joins: Joins = "named"
    read_only: bool = False
    billing: Literal["metered", "subscription", "local"] = "metered"
    host_variable: Variable | None = None
    max_concurrency: Annotated[int, Meta(ge=1)] = 4
    timeout_s: Annotated[float, Meta(gt=0)] | None = None
    context_window: Annotated[int, Meta(ge=1024)] | None = None
    top_effort: Effort = "max"
    has_agents: bool = False
    retries_itself: bool = False
    cwd: Literal["snapshot", "scratch"] = "snapshot"
    reviews: list[str] = field(default_factory=lambda: ["*"])
    scratch_files: dict[Text, str] = {}
    prepare: str | None = None
    parser: str = "text"
    exit_codes: Annotated[list[int], Meta(min_length=1)] = field(default_factory=lambda: [0])
    empty_output: Literal["failure", "no-findings"] = "failure"
    env: Variables = field(default_factory=Variables)
    login: Login = field(default_factory=Login)

    @property
    def switches(self) -> tuple[str, ...]:
        return (self.slug.replace("_", "-"),) if self.flags is None else tuple(self.flags)

    @property
    def override_variable(self) -> str:
        return f"CROSSCHECK_{self.slug.upper().replace('-', '_')}_BIN"

    @property
    def arg_groups(self) -> list[list[str]]:
        return [[entry] if isinstance(entry, str) else entry for entry in self.args]

    @property
    def placeholders(self) -> set[str]:
        return {name for group in self.arg_groups for arg in group for name in _PLACEHOLDER.findall(arg)}

    def arguments(self, values: Mapping[str, str | None], files: list[str]) -> list[str]:
        """`args` filled in. An entry, or a nested list as a whole, is left out if a value that it needs is None."""
        filled = []
        for group in self.arg_groups:
            if group == ["{files}"]:
                filled += files
            elif all(values[name] for arg in group for name in _PLACEHOLDER.findall(arg)):
                filled += [_PLACEHOLDER.sub(lambda found: values[found[1]] or "", arg) for arg in group]
        return filled


@lru_cache(maxsize=64)
def parse_manifest(source: str, content: bytes) -> Manifest:
    manifest = config_files.convert(source, config_files.decode_toml(source, content), Manifest, "lanes")
    if mistake := _mistake(manifest):
        raise invalid_manifest(source, mistake)
    return manifest


def invalid_manifest(source: str, reason: str) -> CrosscheckError:
    return config_files.invalid_file(source, reason, page="lanes")


def _mistake(manifest: Manifest) -> str | None:
    """The first thing that is wrong although every key has the right type."""
    for key, name, function in (
        ("parser", manifest.parser, "parse"),
        ("prepare", manifest.prepare, "prepare"),
        ("login.check", manifest.login.check, "check"),
    ):
        if name is not None and name not in _adapters_with(function) and not _PLUG_IN.fullmatch(name):
            return f"`{key}` is {name!r}; use `module:function` or one of {', '.join(_adapters_with(function))}"
    if unknown := sorted(manifest.placeholders.difference(_PLACEHOLDERS)):
        return f"`args` holds {{{unknown[0]}}}; the placeholders are {', '.join(_PLACEHOLDERS)}"
    if any("{files}" in "".join(group) and group != ["{files}"] for group in manifest.arg_groups):
        return "{files} must be an entry of its own in `args`"
    if manifest.evidence_class != "diff-only":
        if "files" in manifest.placeholders:
            return '{files} in `args` needs `evidence_class = "diff-only"`'
        if manifest.empty_output != "failure" or manifest.parser == "sarif":
            return '`parser = "sarif"` and `empty_output` need `evidence_class = "diff-only"`'
    if not manifest.read_only and manifest.joins != "named":
        return '`joins` must be "named" unless `read_only = true`'
    for name in manifest.scratch_files:
        if re.search(r"^/|[\\:]", name) or ".." in PurePosixPath(name).parts:
            return f"`scratch_files` names {name!r}, which is not a relative path inside the folder"
    return None


@cache
def _adapters_with(function: str) -> list[str]:
    """Found in their source, since importing them all would slow every call."""
    return sorted(path.stem for path in _ADAPTERS.glob("*.py") if f"def {function}(".encode() in path.read_bytes())
