"""The process environment as crosscheck reads it, and the folders that follow from it."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

import platformdirs

from crosscheck.errors import CrosscheckError
from crosscheck.settings import kept_keys

PATH_VARIABLE = "CROSSCHECK_PATH"
HOST_VARIABLE = "CROSSCHECK_HOST"

# MCP hosts pass these through unexpanded when the variable they name is not set.
_PLACEHOLDER = re.compile(r"\$\{[^}]*\}|\$[A-Z_][A-Z0-9_]*|%[A-Z_][A-Z0-9_]*%")


class Environment:
    def __init__(self, variables: Mapping[str, str]) -> None:
        self.variables = dict(variables)
        self.kept: kept_keys.Tables = {}
        self.from_keys_file: list[str] = []
        self.fault: CrosscheckError | None = None
        """Why the keys file cannot be used. Loading the settings raises it, so that a server still starts."""

    @classmethod
    def of_process(cls) -> "Environment":
        """With what `crosscheck install` recorded for a host: where programs are, and the kept keys."""
        env = cls(os.environ)
        if folders := env.get(PATH_VARIABLE):
            env.variables["PATH"] = folders + os.pathsep + (env.get("PATH") or os.defpath)
        try:
            env.kept = kept_keys.read(env.keys_file)
        except CrosscheckError as error:
            env.fault = error
        added = kept_keys.missing_from(env.kept, env.get)
        env.variables |= added
        env.from_keys_file = list(added)
        return env

    @property
    def kept_secrets(self) -> list[str]:
        pairs = (pair for table in self.kept.values() for pair in table.items())
        return [key for name, key in pairs if key and not kept_keys.is_address(name)]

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
    def keys_file(self) -> Path:
        return self.config_folder / "credentials.toml"

    @property
    def config_folder(self) -> Path:
        return platformdirs.user_config_path("crosscheck", appauthor=False)

    @property
    def data_folder(self) -> Path:
        return platformdirs.user_data_path("crosscheck", appauthor=False)

    @property
    def cache_folder(self) -> Path:
        return platformdirs.user_cache_path("crosscheck", appauthor=False)
