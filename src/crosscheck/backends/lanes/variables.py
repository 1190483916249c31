"""The environment that a lane's program gets: what any program needs, what its manifest lists, and nothing else."""

from collections.abc import Iterable
from pathlib import Path

from crosscheck.backends.lanes.manifest import Manifest
from crosscheck.settings.environment import Environment
from crosscheck.system.process import search_path

DEPTH_VARIABLE = "CROSSCHECK_DEPTH"

_ESSENTIAL = (
    *("HOME", "USER", "LOGNAME", "LANG", "LC_*", "TZ"),
    # Where settings and keychains are.
    *("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR"),
    "DBUS_SESSION_BUS_ADDRESS",
    # Company networks.
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "NODE_USE_SYSTEM_CA"),
    # Version managers, whose shims stand in for the program.
    *("ASDF_DIR", "ASDF_DATA_DIR", "MISE_DATA_DIR", "VOLTA_HOME"),
    # Windows.
    *("SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "USERNAME", "USERPROFILE"),
    *("APPDATA", "LOCALAPPDATA", "PROGRAMDATA", "PROGRAMFILES"),
)


def select(env: Environment, names: Iterable[str]) -> dict[str, str]:
    """Those of the variables that are set. A name that ends in `*` stands for all that start with it."""
    exact = set(names)
    prefixes = tuple(name[:-1] for name in exact if name.endswith("*"))
    chosen = (name for name in env.variables if name in exact or name.startswith(prefixes))
    return {name: value for name in chosen if (value := env.get(name))}


def lane_variables(manifest: Manifest, env: Environment, *, with_keys: bool) -> dict[str, str]:
    listed = manifest.env
    names = [*_ESSENTIAL, *listed.inherit]
    if with_keys or not select(env, listed.keys):
        names += [*listed.keys, *listed.key_addresses]
    ours = {"PATH": search_path(env.variables), "NO_COLOR": "1", "TERM": "dumb"}
    return select(env, names) | ours | listed.set | {DEPTH_VARIABLE: "1"}


def place_variables(cwd: Path, temporary: Path) -> dict[str, str]:
    """OpenCode believes PWD over the real folder, and most CLIs leave files in the temporary one."""
    return {"PWD": str(cwd)} | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(temporary))


def expand(env: Environment, pattern: str) -> list[str]:
    """The paths that a pattern stands for. It may start with `~` or `$NAME`, and may hold `*`."""
    first, slash, rest = pattern.partition("/")
    start = str(home(env)) if first == "~" else env.get(first[1:]) if first.startswith("$") else first
    if start is None:
        return []
    if "*" not in rest:
        return [start + slash + rest]
    return sorted(map(str, Path(start or slash).glob(rest)))


def home(env: Environment) -> Path:
    return Path(env.get("HOME") or env.get("USERPROFILE") or Path.home())
