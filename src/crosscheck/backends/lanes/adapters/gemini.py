"""Gemini CLI."""

import json
import os
import re
from pathlib import Path

from crosscheck.backends.backend import Completion
from crosscheck.backends.lanes import failures
from crosscheck.backends.lanes.account import Account
from crosscheck.backends.lanes.adapter import Check, Launch, Output
from crosscheck.backends.lanes.events import Fields, counted, last, read_lines, read_object
from crosscheck.backends.lanes.variables import home
from crosscheck.backends.prices import Tokens
from crosscheck.backends.reply import Failure, FailureKind
from crosscheck.settings.environment import Environment

_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*+"?)|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_MENTION = re.compile(r"""(?<!\\)@(?:(?="([^"\n]+)")|((?:[^\s,;:!?()\[\]{}."'`]|\.(?=\S))++))""")
_API_STATUS = re.compile(r'"code": ?([45]\d\d)\b|\bstatus: ([45]\d\d)\b')
_SETTINGS = {
    "hooksConfig": {"enabled": False},
    "skills": {"enabled": False},
    "context": {"fileFiltering": {"enableRecursiveFileSearch": False}},  # or `@property` attaches a file of that name
    "general": {"maxAttempts": 3},
    "privacy": {"usageStatisticsEnabled": False},
}


async def check(cli: Check) -> Account:
    """It has no command that tells, so its files are read."""
    folder = _folder(cli.env)
    try:
        text = (folder / "settings.json").read_text(encoding="utf-8", errors="replace")
    except OSError:
        text = ""
    settings = read_object(_COMMENT.sub(r"\1", text))
    method = settings.text("security.auth.selectedType")
    logged_in = method == "oauth-personal" and any(
        (folder / name).exists() for name in ("oauth_creds.json", "google_accounts.json")
    )
    in_cloud = method in ("vertex-ai", "compute-default-credentials", "cloud-shell")
    return Account(
        logged_in=logged_in,
        subscription=logged_in,
        own_provider=method not in ("", "oauth-personal"),
        variables=("GOOGLE_*", "CLOUDSDK_*") if in_cloud else (),
        details={"model": settings.text("model.name")},
    )


def prepare(launch: Launch) -> None:
    settings: dict[str, object] = dict(_SETTINGS)
    if launch.uses_keys and not launch.account.own_provider:
        settings["security"] = {"auth": {"selectedType": "gemini-api-key"}}
    (launch.scratch / ".gemini").mkdir()
    (launch.scratch / ".gemini/settings.json").write_text(json.dumps(settings), encoding="utf-8")
    _offer_own_env_file(launch)
    launch.prompt = _without_attachments(launch.prompt, launch.snapshot)
    # It saves every prompt, in folders named after the current one.
    launch.leftovers += [_folder(launch.env) / kind / launch.scratch.name for kind in ("tmp", "history")]


def _offer_own_env_file(launch: Launch) -> None:
    """It loads the nearest `.env` above its folder, and in a shared temporary folder anyone could have put one."""
    (launch.private / ".gemini").mkdir()
    own = _folder(launch.env).parent
    name = ".gemini/.env" if (own / ".gemini/.env").is_file() else ".env"
    (launch.private / name).write_bytes((own / name).read_bytes() if (own / name).is_file() else b"")


def _without_attachments(prompt: str, snapshot: Path) -> str:
    """An `@path` that exists makes it attach that file and respace the prompt around every other `@`.

    A backslash prevents that. The model sees the backslash, so it is put only where it is needed.
    """

    def escaped(mention: re.Match[str]) -> str:
        exists = os.path.exists(snapshot / (mention[1] or mention[2]))  # noqa: PTH110 - pathlib raises on a long name
        return mention[0].replace("@", "\\@") if exists else mention[0]

    return _MENTION.sub(escaped, prompt)


def parse(output: Output) -> Completion:
    events = read_lines(output.stdout)
    pieces: list[str] = []
    for event in events:
        if event.get("type") == "tool_use":
            pieces.clear()  # what it said on the way is not its answer
        elif event.get("type") == "message" and event.get("role") == "assistant":
            pieces.append(event.text("content"))
    result = last(events, "result")
    stats = result.table("stats")
    prompt = stats.count("input_tokens")
    # Thinking is in the total only.
    tokens = Tokens(
        prompt, max(stats.count("total_tokens") - prompt, stats.count("output_tokens")), stats.count("cached")
    )
    # A small model may have been asked first which one should answer.
    read = {name: Fields(counts).count("input_tokens") for name, counts in stats.table("models").data.items()}
    model = failures.one_line(max(read, key=read.__getitem__, default=""))
    failure = _failure(result, last(events, "error").text("message"), output.stderr)
    return Completion(
        text="".join(pieces),
        failure=failure,
        model=model or None,
        model_source="transcript" if model else "unknown",
        tokens=tokens if result and failure else counted(tokens),
    )


def _failure(result: Fields, complaint: str, stderr: str) -> Failure | None:
    if not result:
        return failures.UNFINISHED
    if result.get("status") == "success":
        stopped = re.search(r"Loop detected|turns exceeded", complaint)  # it calls these a success
        return Failure(FailureKind.TRUNCATED, f"it stopped early{failures.last_words(complaint)}") if stopped else None
    if not result.table("error") and re.search(r"empty response|no final response", complaint):
        return Failure(FailureKind.EMPTY, f"it ended without an answer{failures.last_words(complaint)}")
    statuses = ["".join(found) for found in _API_STATUS.findall(stderr)]  # the event leaves the status out
    return failures.from_words(result.text("error.message") or complaint, int(statuses[-1]) if statuses else None)


def _folder(env: Environment) -> Path:
    return Path(env.get("GEMINI_CLI_HOME") or home(env), ".gemini")
