"""What a host is told about the server: its program, and what it needs from the shell. Never a key."""

import os
from collections.abc import Iterable
from importlib.metadata import files
from pathlib import Path, PureWindowsPath
from typing import Any

from crosscheck.backends.lanes.discovery import lane_manifests
from crosscheck.backends.lanes.variables import select
from crosscheck.cli.installing.host_file import Entry
from crosscheck.cli.installing.hosts import Host
from crosscheck.errors import CrosscheckError, ErrorCode
from crosscheck.settings.environment import HOST_VARIABLE, PATH_VARIABLE, Environment
from crosscheck.system.process import find_program, search_path

_PROGRAM = "crosscheck-mcp"
_HELPERS = ("git", "node", "uv", "pipx")
_PLACES = (
    *("CROSSCHECK_CONFIG", "CROSSCHECK_PRICING_PATH", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"),
    *("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "CURSOR_CONFIG_DIR", "OPENCODE_CONFIG_DIR"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "ASDF_DIR", "ASDF_DATA_DIR", "MISE_DATA_DIR"),
    "VOLTA_HOME",
)
_PROXIES = ("HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "no_proxy")


def entry_for(host: Host, env: Environment, keys_and_addresses: list[str]) -> Entry:
    program, forwarded = _server_program(), sorted(keys_and_addresses)
    variables = _from_shell(env) | ({HOST_VARIABLE: host.lane} if host.lane else {})
    if host.forwards == "by-reference":
        variables |= {name: f"${{{name}}}" for name in forwarded}
    named = {"env_vars": [*forwarded, *_PROXIES]} if host.forwards == "by-name" else {}
    return {"command": [program] if host.command_is_list else program, **host.fixed, **named, host.env_key: variables}


def is_ours(entry: Entry) -> bool:
    command = entry.get("command")
    program = command[0] if isinstance(command, list) and command else command
    return isinstance(program, str) and PureWindowsPath(program).stem == _PROGRAM


def merged(theirs: Entry, ours: Entry) -> Entry:
    """What the user has set stays. Only the program is replaced, and lists grow."""
    return theirs | {name: _value(name, theirs[name], new) if name in theirs else new for name, new in ours.items()}


def _value(name: str, theirs: Any, ours: Any) -> Any:
    if name == "command":
        return [*ours, *theirs[1:]] if isinstance(ours, list) and isinstance(theirs, list) else ours
    if name == PATH_VARIABLE and isinstance(theirs, str):
        return _joined([*ours.split(os.pathsep), *filter(os.path.isdir, theirs.split(os.pathsep))])
    if isinstance(theirs, dict) and isinstance(ours, dict):
        return merged(theirs, ours)
    if isinstance(theirs, list) and isinstance(ours, list):
        return [*theirs, *(item for item in ours if item not in theirs)]
    return theirs


def _server_program() -> str:
    installed = (Path(str(file.locate())) for file in files(_PROGRAM) or () if file.stem == _PROGRAM)
    program = next((path.resolve() for path in installed if path.is_file()), None)
    if program is None or "archive-v0" in program.parts:  # uvx runs from a cache that it later empties
        raise CrosscheckError(
            ErrorCode.NOT_FOUND,
            f"This copy of crosscheck has no lasting {_PROGRAM} program for a host to start.",
            "Install it from its folder or git URL with `uv tool install` or `pipx install`, and run this again.",
        )
    return str(program)


def _from_shell(env: Environment) -> dict[str, str]:
    lanes = lane_manifests(env).values()
    places = {name: str(Path(path).expanduser().absolute()) for name, path in select(env, _PLACES).items()}
    overrides = select(env, (lane.override_variable for lane in lanes))
    programs = [*(lane.program for lane in lanes), *overrides.values(), *_HELPERS]
    needed = {Path(found).parent for name in programs if (found := find_program(name, env.variables))}
    # In the shell's order, so that each name leads to the same program as it does there.
    folders = _joined(folder for folder in search_path(env.variables).split(os.pathsep) if Path(folder) in needed)
    return {PATH_VARIABLE: folders, **dict(sorted((places | overrides).items()))}


def _joined(folders: Iterable[str]) -> str:
    return os.pathsep.join(dict.fromkeys(filter(None, folders)))
