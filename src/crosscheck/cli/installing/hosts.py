"""Where each host keeps its servers and skills, and how it wants a server described."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    from crosscheck.settings.environment import Environment


class Host(NamedTuple):
    title: str
    folder: str
    """`~` is the home folder."""
    moved_by: tuple[str, str] | None = None
    """A variable that moves the folder, and the path from its value to the folder."""
    files: tuple[str, ...] = ("mcp.json",)
    """The first that exists is edited, or else the last is made."""
    table: str = "mcpServers"
    fixed: dict[str, Any] = {}
    command_is_list: bool = False
    env_key: str = "env"
    forwards: Literal["by-name", "by-reference"] | None = None
    """How to ask a host that withholds its own variables to pass them on."""
    lane: str | None = None
    """The same agent as a panelist."""
    skill_command: str | None = "/crosscheck"
    """None where skills are not read from a folder."""
    locate: Callable[["Environment", Path], Path] = lambda env, usual: usual
    """For a config file whose place follows no such rule."""


def _beside_claude_folder(env: "Environment", usual: Path) -> Path:
    return usual if env.get("CLAUDE_CONFIG_DIR") else usual.parent.with_name(usual.name)


def _in_application_data(env: "Environment", usual: Path) -> Path:
    import platformdirs

    # The packaged Windows app has its own AppData, which hides the one that everything else sees.
    local = env.get("LOCALAPPDATA")
    packaged = sorted(Path(local).glob(f"Packages/Claude_*/LocalCache/Roaming/Claude/{usual.name}")) if local else []
    return packaged[0] if packaged else platformdirs.user_config_path("Claude", False, roaming=True) / usual.name


HOSTS = {
    "claude-code": Host(
        "Claude Code",
        "~/.claude",
        moved_by=("CLAUDE_CONFIG_DIR", "."),
        files=(".claude.json",),
        fixed={"type": "stdio"},
        lane="claude",
        locate=_beside_claude_folder,
    ),
    "claude-desktop": Host(
        "Claude Desktop", "~", files=("claude_desktop_config.json",), skill_command=None, locate=_in_application_data
    ),
    "cursor": Host("Cursor", "~/.cursor", fixed={"type": "stdio"}, lane="cursor"),
    "codex": Host(
        "Codex",
        "~/.codex",
        moved_by=("CODEX_HOME", "."),
        files=("config.toml",),
        table="mcp_servers",
        fixed={"startup_timeout_sec": 30},
        forwards="by-name",
        lane="codex",
        skill_command="$crosscheck",
    ),
    "opencode": Host(
        "OpenCode",
        "~/.config/opencode",
        moved_by=("XDG_CONFIG_HOME", "opencode"),
        files=("opencode.jsonc", "opencode.json"),
        table="mcp",
        fixed={"type": "local"},
        command_is_list=True,
        env_key="environment",
        lane="opencode",
    ),
    "gemini-cli": Host(
        "Gemini CLI",
        "~/.gemini",
        moved_by=("GEMINI_CLI_HOME", ".gemini"),
        files=("settings.json",),
        forwards="by-reference",
        lane="gemini-cli",
    ),
    # Continue reads every JSON file in this folder, so its config.yaml need not be touched.
    "continue": Host(
        "Continue",
        "~/.continue",
        moved_by=("CONTINUE_GLOBAL_DIR", "."),
        files=("mcpServers/crosscheck.json",),
        skill_command="Use the crosscheck skill:",
    ),
}


def folder_of(host: Host, env: "Environment") -> Path:
    variable, below = host.moved_by or ("", "")
    moved = env.get(variable)
    return (Path(moved, below) if moved else Path(host.folder)).expanduser().absolute()


def config_of(host: Host, env: "Environment") -> Path:
    candidates = [folder_of(host, env) / name for name in host.files]
    return host.locate(env, next(filter(Path.exists, candidates), candidates[-1]))
