"""The process environment as crosscheck reads it, and the folders that follow from it."""

import re
from collections.abc import Mapping
from pathlib import Path

import platformdirs

# MCP hosts pass these through unexpanded when the variable they name is not set.
_PLACEHOLDER = re.compile(r"\$\{[^}]*\}|\$[A-Z_][A-Z0-9_]*|%[A-Z_][A-Z0-9_]*%")


class Environment:
    def __init__(self, variables: Mapping[str, str]) -> None:
        self.variables = dict(variables)

    def get(self, name: str) -> str | None:
        """The variable's value; blank and placeholder values count as unset."""
        value = self.variables.get(name, "").strip()
        return value if value and not _PLACEHOLDER.fullmatch(value) else None

    def is_on(self, name: str) -> bool:
        return (self.get(name) or "0").lower() not in ("0", "false", "no", "off")

    @property
    def config_file(self) -> Path:
        named = self.get("CROSSCHECK_CONFIG")
        return Path(named).expanduser() if named else self.config_folder / "config.toml"

    @property
    def config_folder(self) -> Path:
        return platformdirs.user_config_path("crosscheck", appauthor=False)

    @property
    def data_folder(self) -> Path:
        return platformdirs.user_data_path("crosscheck", appauthor=False)

    @property
    def cache_folder(self) -> Path:
        return platformdirs.user_cache_path("crosscheck", appauthor=False)
