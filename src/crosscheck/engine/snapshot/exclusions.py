"""Which paths never enter a snapshot, going by their names."""

import os
import re
import unicodedata
from collections.abc import Collection
from functools import cache

from crosscheck.engine.secrets import is_secret_file

_AGENT_CONFIGURATION = frozenset(
    {
        *(".agent", ".agents", ".aiassistant", ".amazonq", ".antigravity", ".augment", ".claude", ".claude-plugin"),
        *(".cline", ".codex", ".codex-plugin", ".continue", ".cursor", ".cursor-plugin", ".factory", ".gemini"),
        *(".goose", ".grok", ".junie", ".kilocode", ".kiro", ".opencode", ".qwen", ".roo", ".trae", ".windsurf"),
        *(".mcp.json", ".claude.json", "opencode.json", "opencode.jsonc", ".aider.conf.yml", ".roomodes"),
        *(".coderabbit.yaml", ".coderabbit.yml", "coderabbit.yaml", "coderabbit.yml", ".coderabbit.config.ts"),
        *("agent.md", "agents.md", "agents.override.md", "claude.md", "claude.local.md", "gemini.md", "qwen.md"),
        *("copilot-instructions.md", ".clinerules", ".cursorrules", ".goosehints", ".roorules", ".windsurfrules"),
        # With these, a change could hide its own files from an agent's tools.
        *(".aiexclude", ".aiignore", ".claudeignore", ".cursorignore", ".cursorindexingignore", ".geminiignore"),
        *(".ignore", ".rgignore"),
    }
)
# A version manager's shim reads these from the folder that a CLI starts in, and they can name the program to run.
_TOOLCHAIN_CHOICES = frozenset(
    {
        *(".tool-versions", ".mise", "mise.toml", ".mise.toml", "mise.local.toml", ".mise.local.toml", ".rtx.toml"),
        *(".node-version", ".nvmrc", ".python-version"),
    }
)
_NEVER = _AGENT_CONFIGURATION | _TOOLCHAIN_CHOICES | {"", ".git", "git~1", ".crosscheck"}
_NOT_A_WINDOWS_NAME = re.compile(r'[\\:*?"<>|]|~\d|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)')


def allowed_paths(paths: Collection[str]) -> set[str]:
    @cache
    def allows_folder(folder: str) -> bool:
        return all(_allows(_folded(name)) for name in folder.split("/")[:-1])

    allowed, git_folders = set(), set()
    heads = []
    for path in paths:
        cut = path.rfind("/") + 1
        folder, name = path[:cut], _folded(path[cut:])
        if _allows(name) and allows_folder(folder) and not is_secret_file(path):
            allowed.add(path)
        if name == "head":
            heads.append((_folded(folder), path))
        elif name in ("config", "commondir"):
            git_folders.add(_folded(folder))
    # With its HEAD, such a folder is a bare repository, and git started there would run what its config names.
    return allowed - {path for folder, path in heads if folder in git_folders}


def _allows(name: str) -> bool:
    return name not in _NEVER and not (os.name == "nt" and _NOT_A_WINDOWS_NAME.search(name))


def _folded(name: str) -> str:
    """The name that some file system takes this one for. `.` and `..` become empty."""
    if not name.isascii():
        name = "".join(c for c in unicodedata.normalize("NFKC", name) if unicodedata.category(c) != "Cf")
    return name.casefold().rstrip(". ")
