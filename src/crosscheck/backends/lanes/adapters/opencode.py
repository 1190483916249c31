"""OpenCode."""

import contextlib
import json
import re
from pathlib import Path

from crosscheck.backends.backend import Completion
from crosscheck.backends.lanes import failures
from crosscheck.backends.lanes.account import Account
from crosscheck.backends.lanes.adapter import Check, Launch, Output, UnusableError
from crosscheck.backends.lanes.events import Fields, counted, last, of_type, read_file, read_lines, read_object
from crosscheck.backends.lanes.variables import home, select
from crosscheck.backends.prices import Tokens
from crosscheck.backends.reply import Failure
from crosscheck.settings.environment import Environment

_OUR_AGENT = "crosscheck-reviewer"
_BUILT_IN_AGENTS = ("build", "plan", "general", "explore")
_AGENT_SETTINGS = ("prompt", "model", "variant", "temperature", "top_p")
_FREE_PROVIDER = "opencode"
_LOGGED_MODEL = re.compile(r"(?m)^(?>.*?message=stream providerID=)(\S+) modelID=(\S+) .*small=false")
_ENDINGS = {"stop": None, "length": failures.CUT_OFF, "content-filter": failures.REFUSED}
_PROVIDER_VARIABLES = {
    "google": ("GOOGLE_GENERATIVE_AI_API_KEY", "GEMINI_API_KEY"),
    "google-vertex": ("GOOGLE_*",),
    "amazon-bedrock": ("AWS_*",),
    "azure": ("AZURE_*",),
}


async def check(cli: Check) -> Account:
    finished = await cli.run("debug", "config", "--pure")
    config = read_object(finished.stdout.decode(errors="replace"))
    if finished.exit_code or not config:
        raise UnusableError(f"`opencode debug config` failed{failures.last_words(finished.stderr)}")
    data_folder = Path(cli.env.get("XDG_DATA_HOME") or home(cli.env) / ".local/share")
    logins = {name: Fields(entry) for name, entry in read_file(data_folder / "opencode/auth.json").data.items()}
    subscribed = tuple(f"{name}/" for name, login in logins.items() if login.get("type") == "oauth")
    agents = {name: Fields(agent).data for name, agent in config.table("agent").data.items()}
    return Account(
        logged_in=bool(logins),
        subscription=bool(logins) and len(subscribed) == len(logins) and not config.table("provider"),
        subscribed_models=subscribed,
        own_provider=bool(config.table("provider") or config.text("model")),
        model=config.text("model") or None,
        variables=_variables_in_config(cli.env),
        details={
            "logins": list(logins),
            "servers": list(config.table("mcp").data),
            "disabled_providers": config.texts("disabled_providers"),
            "agents": {name: {k: agent[k] for k in _AGENT_SETTINGS if k in agent} for name, agent in agents.items()},
        },
    )


def prepare(launch: Launch) -> None:
    details = launch.account.details
    permission = {
        "*": "deny",
        "read": {"*": "allow", "*.env": "deny", "*.env.*": "deny"},
        "grep": "allow",
        "glob": "allow",
        "external_directory": {"*": "deny", str(launch.snapshot / "*"): "allow"},
    }
    # The user's agent lends ours its prompt. Run as itself, it would keep its own permissions.
    if launch.agent and launch.agent not in (*details["agents"], *_BUILT_IN_AGENTS):
        raise UnusableError(f"opencode has no agent called {launch.agent}; `opencode agent list` shows them")
    agent = details["agents"].get(launch.agent, {}) | {"mode": "primary", "permission": permission}
    config = {
        "snapshot": False,
        "share": "disabled",
        "lsp": False,
        "formatter": False,
        "mcp": {name: {"enabled": False} for name in details["servers"]},
        "agent": {_OUR_AGENT: agent},
    }
    provider = (launch.model or agent.get("model") or "").partition("/")[0]
    # It offers free hosted models to everyone. Neither its own choice nor a project's file may send code to those.
    chosen = {*details["logins"], (launch.account.model or "").partition("/")[0]}
    if _FREE_PROVIDER not in chosen and "OPENCODE_API_KEY" not in launch.variables:
        if provider == _FREE_PROVIDER:
            raise UnusableError(
                "to use OpenCode's hosted models, log in to them or make one your `model` in opencode.json"
            )
        config["disabled_providers"] = [*details["disabled_providers"], _FREE_PROVIDER]
    if provider and provider not in details["logins"]:
        names = _PROVIDER_VARIABLES.get(provider, (f"{provider.upper().replace('-', '_')}_API_KEY",))
        launch.variables |= select(launch.env, names)
    own = read_object(launch.variables.get("OPENCODE_CONFIG_CONTENT", "")).data
    launch.variables["OPENCODE_CONFIG_CONTENT"] = json.dumps(own | config)
    launch.args += ["--agent", _OUR_AGENT]


def parse(output: Output) -> Completion:
    events = read_lines(output.stdout)
    steps = [event.table("part") for event in of_type(events, "step_finish")]
    starts = [index for index, event in enumerate(events) if event.get("type") == "step_start"]
    tokens = Tokens(
        prompt=sum(step.count("tokens.input", "tokens.cache.read", "tokens.cache.write") for step in steps),
        completion=sum(step.count("tokens.output", "tokens.reasoning") for step in steps),
        cached=sum(step.count("tokens.cache.read") for step in steps),
        cache_written=sum(step.count("tokens.cache.write") for step in steps),
    )
    last_step = events[starts[-1] :] if starts else events
    error, reason = last(events, "error"), last(last_step, "step_finish").text("part.reason")
    model = "/".join(found.groups()) if (found := _LOGGED_MODEL.search(output.stderr)) else None
    return Completion(
        model=model,
        model_source="transcript" if model else "unknown",
        text="\n".join(event.text("part.text") for event in of_type(last_step, "text")),
        failure=_error(error) if error else _ENDINGS.get(reason, failures.UNFINISHED),
        tokens=tokens if error else counted(tokens),
        cost_usd=sum(step.number("cost") for step in steps) or None,
    )


def _error(event: Fields) -> Failure:
    name, said = event.text("error.name"), event.text("error.data.message")
    if name == "ProviderAuthError":
        return failures.from_words(said or name, 401)
    if name == "UnknownError":  # all that it says of a model that it does not have
        said = f"{said.rstrip('.')}; check that `opencode models` lists the model"
    return failures.from_words(said or name, event.count("error.data.statusCode") or None)


def _variables_in_config(env: Environment) -> tuple[str, ...]:
    """The names in its `{env:NAME}` references."""
    folder = Path(env.get("XDG_CONFIG_HOME") or home(env) / ".config", "opencode")
    folders = [folder, home(env) / ".opencode", *map(Path, select(env, ["OPENCODE_CONFIG_DIR"]).values())]
    paths = [path for folder in folders for path in folder.glob("*.json*")]
    texts = [env.get("OPENCODE_CONFIG_CONTENT") or ""]
    for path in [*paths, *map(Path, select(env, ["OPENCODE_CONFIG"]).values())]:
        with contextlib.suppress(OSError):
            texts.append(path.read_text(encoding="utf-8", errors="replace"))
    return tuple(sorted({name for text in texts for name in re.findall(r"\{env:(\w+)\}", text)}))
