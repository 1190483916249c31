"""Executables that stand in for agent CLIs. Each asks the model server, and prints the answer as its CLI would."""

import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

PROGRAMS = {
    "claude": "claude",
    "codex": "codex",
    "opencode": "opencode",
    "gemini-cli": "gemini",
    "cursor": "cursor-agent",
    "antigravity": "agy",
    "coderabbit": "coderabbit",
}


@dataclass
class Started:
    """One start of a stand-in."""

    args: list
    env: dict
    cwd: str
    files: list
    """What its folder held."""
    prompt: str
    pid: int
    is_probe: bool


class StandIns:
    """Installs them on the PATH of a sealed environment.

    `StandIns(server).install("claude", "codex")` makes both detected and logged in. Their calls reach `server.respond`
    with the lane's slug as `call.vendor`, and a reply's `status` other than 200 becomes that CLI's kind of error.
    """

    def __init__(self, server=None, env=os.environ):
        self._server = server
        self._folder = Path(env["PATH"].split(os.pathsep)[0])
        self._home = Path(env["HOME"])

    def install(self, *slugs, logged_in=True, **behaviour):
        """In place of asking the server, it can print `stdout` and `stderr`, exit with `exit_code`, or `hang`."""
        for slug in slugs:
            plan = {"slug": slug, "logged_in": logged_in, "log": str(self._log(slug))} | behaviour
            plan["port"] = self._server and self._server.port
            source = Path(__file__).with_name("stand_in_program.py").read_text(encoding="utf-8")
            self.path(slug).write_text(f"#!{sys.executable} -IS\n{source}\nmain({plan!r})\n", encoding="utf-8")
            self.path(slug).chmod(0o755)
            for name, content in _LOGIN_FILES.get(slug, {}).items() if logged_in else ():
                (self._home / name).parent.mkdir(parents=True, exist_ok=True)
                (self._home / name).write_text(json.dumps(content))
        return self

    def path(self, slug):
        return self._folder / PROGRAMS.get(slug, slug)

    def runs(self, slug):
        return [started for started in self._starts(slug) if not started.is_probe]

    def probes(self, slug):
        return [started for started in self._starts(slug) if started.is_probe]

    def _starts(self, slug):
        lines = self._log(slug).read_text().split("\n")[:-1] if self._log(slug).exists() else []
        return [Started(**json.loads(line)) for line in lines]

    def _log(self, slug):
        return self._folder / f"{slug}.log"


_LOGIN_FILES = {
    "opencode": {".local/share/opencode/auth.json": {"acme": {"type": "oauth"}}},
    "gemini-cli": {
        ".gemini/settings.json": {"security": {"auth": {"selectedType": "oauth-personal"}}},
        ".gemini/oauth_creds.json": {},
    },
}
