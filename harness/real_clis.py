"""The real agent CLIs: their pinned versions, and how a user would point each at another server."""

import json
import shutil
import sys
from pathlib import Path

from harness.stand_ins import PROGRAMS

PACKAGES = {
    "claude": "@anthropic-ai/claude-code@2.1.358",
    "codex": "@openai/codex@0.177.4",
    "opencode": "opencode-ai@1.19.5",
    "gemini-cli": "@google/gemini-cli@0.72.0",
}
FOLDER = Path(sys.prefix, "real-clis")
MODELS = {
    "claude": "claude-sonnet-5-6",
    "codex": "own-model",
    "opencode": "own-model",
    "gemini-cli": "gemini-3.8-flash",
}
KEY = "dummy-key-of-the-users-own"

_NODE = shutil.which("node")


def program(slug):
    return FOLDER / "node_modules" / ".bin" / PROGRAMS[slug]


def has_only_loopback():
    """These programs are not Python, so nothing else keeps them from a real server."""
    routes = Path("/proc/net/route")
    return routes.exists() and not routes.read_text().splitlines()[1:]


def set_up(slug, url, env):
    """Puts the CLI on a sealed environment's PATH, with its own settings naming a model and the server at `url`.

    Returns the variables to add.
    """
    programs, home = Path(env["PATH"].split(":")[0]), Path(env["HOME"])
    # OpenCode downloads ripgrep when it finds none, and Codex comes with one.
    ripgrep = next(FOLDER.glob("node_modules/@openai/*/vendor/*/codex-path/rg"))
    for name, target in ((PROGRAMS[slug], program(slug)), ("node", _NODE), ("rg", ripgrep)):
        if not (programs / name).exists():
            (programs / name).symlink_to(target)
    files, variables = _own_settings(slug, url, MODELS[slug])
    write(home, files)
    return variables | {"PATH": f"{programs}:/usr/bin:/bin"}


def write(folder, files):
    """Text as it is; anything else as JSON, added to what the file holds."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str):
            content = json.dumps((json.loads(path.read_text()) if path.exists() else {}) | content)
        path.write_text(content)


def _own_settings(slug, url, model):
    if slug == "claude":
        settings = {"model": model, "env": {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": KEY}}
        return {".claude/settings.json": settings}, {}
    if slug == "codex":
        config = (
            f'model = "{model}"\nmodel_provider = "own"\n[model_providers.own]\nname = "own"\nbase_url = "{url}/v1"\n'
            'env_key = "OWN_KEY"\nrequest_max_retries = 0\nstream_max_retries = 0\n'
        )
        return {".codex/config.toml": config}, {"OWN_KEY": KEY}
    if slug == "opencode":
        options = {"baseURL": f"{url}/v1", "apiKey": "{env:THE_SECRET}"}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {model: {}}}
        config = {"model": f"own/{model}", "provider": {"own": provider}}
        return {".config/opencode/opencode.json": config}, {"THE_SECRET": KEY}
    settings = {"security": {"auth": {"selectedType": "gemini-api-key"}}, "model": {"name": model}}
    return {".gemini/settings.json": settings}, {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": url}
