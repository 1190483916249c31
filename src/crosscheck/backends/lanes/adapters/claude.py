"""Claude Code."""

import json
from pathlib import Path
from typing import Any

from crosscheck.backends.backend import Completion
from crosscheck.backends.lanes import failures
from crosscheck.backends.lanes.account import Account, digest
from crosscheck.backends.lanes.adapter import Check, Launch, Output, UnusableError
from crosscheck.backends.lanes.events import Fields, counted, last, of_type, read_file, read_lines, read_object
from crosscheck.backends.lanes.variables import home
from crosscheck.backends.prices import Tokens
from crosscheck.backends.reply import Failure
from crosscheck.settings.environment import Environment

_COMMAND_SETTINGS = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh")
_MODEL_SETTINGS = ("model", "modelOverrides", "effortLevel", "alwaysThinkingEnabled", "env", *_COMMAND_SETTINGS)
_CLOUD_VARIABLES = {
    "bedrock": ("AWS_*",),
    "vertex": ("GOOGLE_*", "GCLOUD_PROJECT", "CLOUDSDK_*", "CLOUD_ML_REGION", "VERTEX_REGION_*"),
    "foundry": ("AZURE_*",),
}
_BAD_ENDINGS = {
    "max_tokens": failures.CUT_OFF,
    "model_context_window_exceeded": failures.CUT_OFF,
    "refusal": failures.REFUSED,
}


async def check(cli: Check) -> Account:
    finished = await cli.run("auth", "status")
    status = read_object(finished.stdout.decode(errors="replace"))
    if not isinstance(status.get("loggedIn"), bool):
        raise UnusableError(f"`claude auth status` gave no answer{failures.last_words(finished.stderr)}")
    settings, method = Fields(_model_settings(cli.env)), status.text("authMethod")
    # A gateway's token is reported just as a subscription's is.
    gateway = cli.env.get("ANTHROPIC_AUTH_TOKEN") or settings.text("env.ANTHROPIC_AUTH_TOKEN")
    subscription = method in ("claude.ai", "oauth_token") and not gateway
    console = "/login" in status.text("apiKeySource")
    logged_in = status.get("loggedIn") is True and (subscription or console)
    return Account(
        logged_in=logged_in,
        subscription=logged_in and not console,
        own_provider=status.get("loggedIn") is True and not logged_in,
        variables=_CLOUD_VARIABLES.get(status.text("apiProvider"), ()),
        details={"settings": digest(settings.data)},
    )


def prepare(launch: Launch) -> None:
    """`--restricted` skips the user's settings along with the repository's, so the model's are handed back."""
    settings = _model_settings(launch.env)
    if settings:
        path = launch.private / "settings.json"
        path.write_text(json.dumps(settings), encoding="utf-8")
        launch.args += ["--settings", str(path)]
    if settings.keys() & _COMMAND_SETTINGS:
        # These run in the current folder, where `python -m`, `npx` or `make` would pick up the repository's code.
        launch.cwd = launch.scratch
        launch.args += ["--add-dir", str(launch.snapshot)]


def parse(output: Output) -> Completion:
    events = read_lines(output.stdout)
    result = last(events, "result")
    usage = result.table("usage")
    tokens = Tokens(
        prompt=usage.count("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"),
        completion=usage.count("output_tokens"),
        cached=usage.count("cache_read_input_tokens"),
        cache_written=usage.count("cache_creation_input_tokens"),
    )
    served = [event.text("message.model") for event in of_type(events, "assistant")]
    model = next((name for name in reversed(served) if name not in ("", "<synthetic>")), None)
    announced = next((event.text("model") for event in events if event.get("subtype") == "init"), None)
    failure = _failure(result)
    return Completion(
        text="" if result.get("is_error") else _beginning(events) + result.text("result"),
        failure=failure,
        model=model or announced or None,
        model_source="served" if model else "banner" if announced else "unknown",
        tokens=tokens if result.get("is_error") else counted(tokens),
        cost_usd=result.number("total_cost_usd") or None,
    )


def _beginning(events: list[Fields]) -> str:
    """At the output limit it asks the model to go on, and its result holds only what came after that."""
    said: list[str] = []
    resumed_at = 0
    for event in events:
        blocks = event.tables("message.content")
        text = "".join(block.text("text") for block in of_type(blocks, "text"))
        if event.get("type") == "assistant":
            said.append(text)
        elif event.get("type") == "user":
            if not (event.get("isSynthetic") and "token limit" in text):
                said.clear()
            resumed_at = len(said)
    return "".join(said[:resumed_at])


def _failure(result: Fields) -> Failure | None:
    if not result:
        return failures.UNFINISHED
    if result.get("is_error") or result.get("subtype") != "success":  # an API error keeps the subtype "success"
        said = result.text("result") or " ".join(result.texts("errors")) or result.text("subtype")
        return failures.from_words(said, result.count("api_error_status") or None)
    return _BAD_ENDINGS.get(result.text("stop_reason"))


def _model_settings(env: Environment) -> dict[str, Any]:
    settings = read_file(Path(env.get("CLAUDE_CONFIG_DIR") or home(env) / ".claude", "settings.json")).data
    return {key: settings[key] for key in _MODEL_SETTINGS if key in settings}
