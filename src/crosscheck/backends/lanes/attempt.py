"""One run of a lane's program: set the scene, run it, read what it said, and leave nothing behind."""

import contextlib
import os
import shutil
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from crosscheck.backends.backend import Completion, Context, Request, Workspace
from crosscheck.backends.lanes import adapter, failures, findings
from crosscheck.backends.lanes.account import Account
from crosscheck.backends.lanes.adapter import Launch, Output, UnusableError
from crosscheck.backends.lanes.manifest import Manifest
from crosscheck.backends.lanes.variables import place_variables
from crosscheck.backends.prices import Tokens
from crosscheck.backends.reply import Failure, FailureKind
from crosscheck.settings.environment import Environment
from crosscheck.settings.model import at_most
from crosscheck.system import process
from crosscheck.system.temporary import TemporaryFolder

MAX_OUTPUT_BYTES = 64_000_000

_PROMPT_FILE = "prompt.md"
_SHORTEST_SECRET = 8


class Program(Struct, frozen=True):
    """A lane that has been probed."""

    manifest: Manifest
    command: list[str]
    env: Environment
    variables: dict[str, str]
    account: Account
    uses_keys: bool
    secrets: tuple[str, ...]


async def attempt(program: Program, request: Request, context: Context, agent: str | None) -> Completion:
    manifest = program.manifest
    with contextlib.ExitStack() as cleanup:
        private = cleanup.enter_context(TemporaryFolder("lane"))
        logs = context.log_folder or private
        logs.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            parse = adapter.load(manifest.parser, "parse")
            launch, warnings = await _set_scene(program, request, context.workspace, agent, private)
        except (UnusableError, OSError) as error:
            return Completion(failure=Failure(FailureKind.UNABLE, str(error)), tokens=Tokens())
        for leftover in launch.leftovers:
            cleanup.callback(shutil.rmtree, leftover, ignore_errors=True)
        cleanup.callback(_mask_logs, logs, program.secrets)
        try:
            finished = await process.run_to_files(
                [*program.command, *launch.args],
                cwd=launch.cwd,
                env=launch.variables | place_variables(launch.cwd, private / "tmp"),
                stdin=b"" if "prompt_file" in manifest.placeholders else launch.prompt.encode(errors="replace"),
                max_bytes=MAX_OUTPUT_BYTES,
                folder=logs,
                on_output=context.on_text,
            )
        except OSError as error:
            return Completion(failure=failures.cannot_start(manifest, error), tokens=Tokens())
    completion = _read(manifest, parse, finished, launch.snapshot)
    failure = completion.failure and failures.with_remedy(manifest, completion.failure, uses_keys=program.uses_keys)
    if completion.model is None and request.model:
        completion = replace(completion, model=request.model, model_source="pinned")
    text = context.workspace.to_repository_paths(completion.text.encode(errors="replace").decode())
    notes = tuple(f"{manifest.slug} {warning}." for warning in (*warnings, *completion.warnings))
    return replace(completion, text=text, failure=failure, warnings=notes, exit_code=finished.exit_code)


async def _set_scene(
    program: Program, request: Request, workspace: Workspace, agent: str | None, private: Path
) -> tuple[Launch, list[str]]:
    manifest = program.manifest
    scratch = private / f"crosscheck-{os.urandom(6).hex()}"  # a CLI may name what it saves after its folder
    for folder in (scratch, private / "tmp"):
        folder.mkdir()
    snapshot, prompt = scratch, f"{request.prompt.system}\n\n{request.prompt.user}"
    files: list[str] = []
    warnings: list[str] = []
    if manifest.evidence_class == "diff-only":
        snapshot, prompt = await workspace.change_repository(), ""
        if "files" in manifest.placeholders:
            files, warnings = await findings.files_to_review(manifest, snapshot, program.env)
    elif manifest.evidence_class == "source-grounded":
        snapshot = await workspace.folder()
        # Our words come first for another reason too: a CLI takes a prompt that starts with `/` for a command.
        preface = Path(__file__).with_name("preface.md").read_text(encoding="utf-8")
        prompt = f"{preface.format(snapshot=snapshot)}\n{prompt}"
    effort = at_most(request.effort, manifest.top_effort)
    if effort and "effort" not in manifest.placeholders and manifest.evidence_class != "diff-only":
        warnings.append("cannot be told an effort, so it used its own")
    paths = {"snapshot": str(snapshot), "scratch": str(scratch), "prompt_file": str(scratch / _PROMPT_FILE)}
    launch = Launch(
        args=manifest.arguments({"model": request.model, "effort": effort, "agent": agent} | paths, files),
        variables=dict(program.variables),
        cwd=snapshot if manifest.cwd == "snapshot" else scratch,
        prompt=prompt,
        env=program.env,
        account=program.account,
        uses_keys=program.uses_keys,
        program=Path(program.command[-1]),
        model=request.model,
        effort=effort,
        agent=agent,
        snapshot=snapshot,
        scratch=scratch,
        private=private,
    )
    for name, content in manifest.scratch_files.items():
        (scratch / name).parent.mkdir(parents=True, exist_ok=True)
        (scratch / name).write_text(content, encoding="utf-8")
    if manifest.prepare:
        adapter.load(manifest.prepare, "prepare")(launch)
    if "prompt_file" in manifest.placeholders:
        (scratch / _PROMPT_FILE).write_bytes(launch.prompt.encode(errors="replace"))
    return launch, warnings


def _read(
    manifest: Manifest, parse: Callable[[Output], Completion], finished: process.Finished, snapshot: Path
) -> Completion:
    """Success takes a good exit code, a stream that its parser saw end well, and an answer."""
    if finished.overflowed:
        message = f"it wrote more than {MAX_OUTPUT_BYTES // 1_000_000} MB and was stopped; see its log"
        return Completion(failure=Failure(FailureKind.TRUNCATED, message))
    output = Output(finished.stdout.decode("utf-8-sig", "replace"), finished.stderr, snapshot)
    ended_well = finished.exit_code in manifest.exit_codes
    if finished.exit_code == 0 and not output.stdout.strip():
        if manifest.empty_output == "no-findings":
            return findings.as_review([])
        return Completion(failure=failures.empty(manifest, output.stderr))
    try:
        completion = parse(output)
    except Exception as error:  # a parser from another package must not cost the rest of the panel their answers
        completion = Completion(failure=Failure(FailureKind.UNABLE, f"its parser failed: {error!r}"))
    unexplained = completion.failure in (None, failures.UNFINISHED)
    if not output.stdout.strip() or (unexplained and not ended_well):
        failure = failures.from_exit(manifest, finished.exit_code, output.stderr.strip() or output.stdout)
        # One that stops before it has printed anything has not reached a model.
        return replace(completion, text="", failure=failure, tokens=completion.tokens if output.stdout else Tokens())
    if completion.failure is None and not completion.text.strip():
        return replace(completion, failure=failures.empty(manifest, output.stderr))
    return completion


def _mask_logs(folder: Path, secrets: tuple[str, ...]) -> None:
    """A server that turns down a key may quote it, and the CLI prints that."""
    for path in (folder / "stdout", folder / "stderr"):
        with contextlib.suppress(OSError):
            masked = content = path.read_bytes()
            for secret in secrets:
                if len(secret) >= _SHORTEST_SECRET:
                    masked = masked.replace(secret.encode(errors="replace"), b"[masked]")
            if masked != content:
                path.write_bytes(masked)
