"""Codex."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any

from crosscheck.backends.backend import Completion
from crosscheck.backends.lanes import failures
from crosscheck.backends.lanes.account import Account, digest
from crosscheck.backends.lanes.adapter import Check, Launch, Output, UnusableError
from crosscheck.backends.lanes.events import Fields, counted, last, of_type, read_lines
from crosscheck.backends.lanes.variables import home
from crosscheck.backends.prices import Tokens
from crosscheck.settings.environment import Environment

_MODEL_SETTINGS = (
    *("model", "model_provider", "model_reasoning_effort", "model_context_window", "model_catalog_json"),
    *("service_tier", "openai_base_url", "chatgpt_base_url", "cli_auth_credentials_store", "forced_login_method"),
)
_BANNER_MODEL = re.compile(r'(?m)^(?>.*?Codex initialized with event).*?\bmodel: "([^"\s]+)"')
_SANDBOX_ERROR = re.compile(r"^(bwrap|sandbox-exec): .*", re.MULTILINE)


async def check(cli: Check) -> Account:
    finished = await cli.run("login", "status")
    said = finished.stdout.decode(errors="replace") + finished.stderr
    if finished.exit_code and "not logged in" not in said.lower():
        raise UnusableError(f"`codex login status` failed{failures.last_words(said)}")
    settings, provider = _model_settings(cli.env)
    own_provider = settings.get("model_provider", "openai") != "openai" and not provider.get("requires_openai_auth")
    needed = [provider.get("env_key"), *Fields(provider).table("env_http_headers").data.values()]
    return Account(
        logged_in=finished.exit_code == 0,
        subscription=finished.exit_code == 0 and "ChatGPT" in said and not own_provider,
        own_provider=own_provider,
        model=Fields(settings).text("model") or None,
        variables=tuple(name for name in needed if isinstance(name, str)),
        details={"settings": digest((settings, provider))},
    )


def prepare(launch: Launch) -> None:
    """`--ignore-user-config` drops folder trust and MCP servers, and the model settings, which are handed back."""
    settings, provider = _model_settings(launch.env)
    settings.pop("model", None)
    if launch.effort:
        settings.pop("model_reasoning_effort", None)
    variables = launch.variables
    if launch.uses_keys and not launch.account.own_provider:
        variables.setdefault("CODEX_API_KEY", variables.get("OPENAI_API_KEY", ""))  # it does not read the usual one
        if not provider and (address := variables.get("OPENAI_BASE_URL")):
            settings["model_provider"] = "crosscheck"
            provider = {"name": "OPENAI_BASE_URL", "base_url": address, "env_key": "CODEX_API_KEY"}
    if provider:
        settings["model_providers"] = {settings["model_provider"]: _without_secrets(provider, variables)}
    readable = {":minimal": "read", ":workspace_roots": {".": "read"}, str(_installation(launch.program)): "read"}
    settings |= {"default_permissions": "crosscheck", "permissions.crosscheck.filesystem": readable}
    for key, value in settings.items():
        launch.args += ["-c", f"{key}={_as_toml(value)}"]


def parse(output: Output) -> Completion:
    events = read_lines(output.stdout)
    items = [event.table("item") for event in of_type(events, "item.completed")]
    usage = last(events, "turn.completed").table("usage")
    tokens = Tokens(usage.count("input_tokens"), usage.count("output_tokens"), usage.count("cached_input_tokens"))
    failure = None
    if failed := last(events, "turn.failed"):
        failure = failures.from_words(failed.text("error.message"))
    elif not of_type(events, "turn.completed"):
        failure = failures.UNFINISHED
    banner = _BANNER_MODEL.search(output.stderr)
    return Completion(
        text=last(items, "agent_message").text("text"),
        failure=failure,
        model=banner[1] if banner else None,
        model_source="banner" if banner else "unknown",
        tokens=Tokens() if failed and not any(item.get("type") != "error" for item in items) else counted(tokens),
        warnings=_sandbox_warnings(of_type(items, "command_execution")),
    )


def _sandbox_warnings(commands: list[Fields]) -> tuple[str, ...]:
    """When its sandbox cannot start, every command fails and the run still ends well."""
    errors = [_SANDBOX_ERROR.search(command.text("aggregated_output")) for command in commands]
    if errors and all(errors) and errors[0]:
        return (f"could read no file, so it saw only the prompt ({failures.one_line(errors[0][0])[:200]})",)
    return ()


def _model_settings(env: Environment) -> tuple[dict[str, Any], dict[str, Any]]:
    """The user's settings about the model, and the table of the provider that they name."""
    path = Path(env.get("CODEX_HOME") or home(env) / ".codex", "config.toml")
    try:
        config = Fields(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except FileNotFoundError:
        return {}, {}
    except (OSError, ValueError) as error:
        raise UnusableError(f"{path} cannot be read ({error})") from error
    merged = config.data | Fields(config.table("profiles").data.get(config.text("profile"))).data
    provider = config.table("model_providers").data.get(Fields(merged).text("model_provider"))
    return {key: merged[key] for key in _MODEL_SETTINGS if key in merged}, Fields(provider).data


def _without_secrets(provider: dict[str, Any], variables: dict[str, str]) -> dict[str, Any]:
    """Moves them to the environment, since any user of the machine can read a command line."""
    table = dict(provider)
    if token := table.pop("experimental_bearer_token", None):
        variables[table.setdefault("env_key", "CODEX_PROVIDER_TOKEN")] = str(token)
    for number, (header, value) in enumerate(Fields(table.pop("http_headers", None)).data.items()):
        variables[name := f"CODEX_PROVIDER_HEADER_{number}"] = str(value)
        table["env_http_headers"] = {header: name} | table.get("env_http_headers", {})
    return table


def _installation(program: Path) -> Path:
    """Its sandbox starts each command through Codex's own binary, so that has to be readable inside it."""
    real = program.resolve()
    packages = [folder for folder in real.parents if folder.name == "node_modules"]
    bundles = [folder for folder in real.parents[:2] if (folder / "codex-resources").is_dir()]
    return (packages[-1:] or bundles or [real])[0]


def _as_toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_as_toml(key)}={_as_toml(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list):
        return f"[{','.join(map(_as_toml, value))}]"
    return json.dumps(value, ensure_ascii=False, default=str)
