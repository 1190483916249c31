"""The action's second step: one review, published as annotations, a job summary, a comment's body and SARIF."""

import asyncio
import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import msgspec

from crosscheck.errors import CrosscheckError, ErrorCode
from crosscheck.render import as_json
from crosscheck.reviews.documents.comment import comment
from crosscheck.reviews.documents.github import annotations
from crosscheck.reviews.documents.sarif import sarif_log
from crosscheck.reviews.result import Review, unreviewed
from crosscheck.system.git import Git

EXIT_USAGE = 2
EXIT_NO_REVIEWER = 3
SUMMARY_LIMIT = 1_000_000
NO_KEYS = (
    "Give this step a key, such as ANTHROPIC_API_KEY or OPENAI_API_KEY, under `env`. "
    "GitHub keeps secrets from pull requests by forks and by Dependabot."
)


def given(name: str) -> str:
    return os.environ.get(f"INPUT_{name.upper().replace('-', '_')}", "").strip()


def base_named_by(event: dict[str, Any]) -> str:
    if "pull_request" in event:
        return f"refs/heads/{event['pull_request']['base']['ref']}"
    commit: str = event.get("merge_group", {}).get("base_sha") or event.get("before", "")
    if commit.strip("0"):  # a new branch's is all zeros
        return commit
    if branch := event.get("repository", {}).get("default_branch"):
        return f"refs/heads/{branch}"
    raise CrosscheckError(ErrorCode.NOT_FOUND, "This event names no base to compare with.", "Set the input `base`.")


async def find_base(git: Git, name: str) -> str:
    """Its commit. The usual checkout is one commit deep, so the history that a merge base needs is fetched."""
    shallow = await git.output("rev-parse", "--is-shallow-repository") == b"true\n"
    branch = name.removeprefix("refs/heads/").removeprefix("origin/")
    if not shallow:
        for ref in (f"refs/remotes/origin/{branch}", name):
            if commit := await git.find_commit(ref):
                return commit
    options = ["--quiet", "--no-tags", "--no-recurse-submodules", *(["--unshallow"] if shallow else [])]
    fetched = await git.attempt("fetch", *options, "--", "origin", name.removeprefix("origin/"))
    if fetched.exit_code == 0 and (commit := await git.find_commit("FETCH_HEAD")):
        return commit
    said = fetched.stderr.strip().partition("\n")[0]
    raise CrosscheckError(
        ErrorCode.GIT_FAILED,
        f"The checkout lacks the history of {branch}, and fetching it failed ({said}).",
        "Check out with `fetch-depth: 0`.",
    )


async def find_ends(root: Path, event: dict[str, Any]) -> tuple[str, str]:
    git = Git(root, os.environ)
    head = await git.find_commit("HEAD") if (root / ".git").exists() else None
    if head is None:
        raise CrosscheckError(ErrorCode.NOT_FOUND, f"{root} is not a checkout.", "Run actions/checkout first.")
    base = await find_base(git, given("base") or base_named_by(event))
    # Under pull_request_target the usual checkout is the base itself, where there would be "nothing to review".
    proposed = event.get("pull_request", {}).get("head", {}).get("sha")
    if proposed and (await git.attempt("merge-base", "--is-ancestor", proposed, head)).exit_code:
        raise CrosscheckError(
            ErrorCode.NOT_FOUND,
            "The checkout does not hold the pull request's commits.",
            "Check out with `ref` set to `github.event.pull_request.head.sha`.",
        )
    return base, head


def options_from_inputs() -> list[str]:
    try:
        more = shlex.split(given("args"))
    except ValueError as error:
        raise CrosscheckError(ErrorCode.INVALID_ARGUMENT, f"`args` cannot be read: {error}.", "Fix it.") from error
    values = {name: given(name) for name in ("providers", "fail-on", "intent") if given(name)}
    # A pull request's title can be `--dry-run`. With a space in front, no parser takes it for an option.
    named = [f"--{name}={' ' if value.startswith('-') else ''}{value}" for name, value in values.items()]
    return [*named, *more]


def run_review(root: Path, kind: str, options: list[str]) -> tuple[Review, int]:
    """Progress goes straight to the log."""
    command = [sys.executable, "-I", "-m", "crosscheck", "review", *options, "--json", "--", kind]
    done = subprocess.run(command, cwd=root, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=False)
    try:
        result = json.loads(done.stdout)
    except ValueError:
        return unreviewed(kind, "crosscheck gave no result. The log says why."), done.returncode or EXIT_USAGE
    if "error_code" not in result:
        return msgspec.convert(result, Review), done.returncode
    hint = NO_KEYS if result["error_code"] == ErrorCode.NO_PROVIDERS_AVAILABLE else result["operator_hint"]
    return unreviewed(kind, f"{result['error']} {hint}"), done.returncode


def publish(review: Review, folder: Path, files_url: str) -> None:
    sys.stdout.buffer.write(f"{annotations(review)}\n".encode())
    append("GITHUB_STEP_SUMMARY", comment(review, files_url=files_url, limit=SUMMARY_LIMIT))
    # Code scanning ignores suppressions, and would raise an alert for each finding that was set aside.
    counted = msgspec.structs.replace(review, findings=[finding for finding in review.findings if finding.open])
    comment_file, sarif_file = folder / "comment.md", folder / "crosscheck.sarif"
    comment_file.write_bytes(comment(review, files_url=files_url).encode())
    sarif_file.write_bytes(as_json.for_stdout(sarif_log(counted)).encode())
    outputs = {
        "verdict": review.verdict,
        "open-findings": len(counted.findings),
        "comment-file": comment_file,
        "sarif-file": sarif_file,
        "run-dir": review.run_dir,
    }
    append("GITHUB_OUTPUT", "\n".join(f"{name}={value}" for name, value in outputs.items()))


def append(variable: str, text: str) -> None:
    with Path(os.environ[variable]).open("ab") as file:
        file.write(f"{text}\n".encode())


def main() -> int:
    root = Path(os.environ["GITHUB_WORKSPACE"], given("path")).resolve()
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    folder = Path(tempfile.mkdtemp(prefix="crosscheck-", dir=os.environ["RUNNER_TEMP"]))
    kind = given("kind") or "code"
    try:
        base, head = asyncio.run(find_ends(root, event))
        ours = [f"--scope=base:{base}", f"--target={head[:7]} against {base[:7]}", f"--run-dir={folder / 'run'}"]
        review, exit_code = run_review(root, kind, [*ours, *options_from_inputs()])
    except CrosscheckError as error:
        publish(unreviewed(kind, str(error)), folder, "")
        return EXIT_USAGE
    publish(review, folder, f"{os.environ['GITHUB_SERVER_URL']}/{os.environ['GITHUB_REPOSITORY']}/blob/{head}")
    if exit_code == EXIT_NO_REVIEWER and given("pass-without-keys").lower() == "true":
        return 0
    return exit_code or int(review.verdict == "incomplete")


if __name__ == "__main__":
    sys.exit(main())
