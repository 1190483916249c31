"""Reads the fixtures of `bench`. They come with a project, so they say only what to ask and what to expect."""

import json
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from crosscheck.engine.private_files import refuse_private
from crosscheck.engine.run import Run
from crosscheck.engine.texts import read_text
from crosscheck.errors import CrosscheckError, too_large
from crosscheck.settings.mistakes import explain
from crosscheck.system.files import confine
from crosscheck.system.patterns import PatternError
from crosscheck.tools import catalog
from crosscheck.tools.checking.verifying.checks import TextCheck, read_check

MAX_GOLDENS = 500
MAX_MEGABYTES = 50

# Any other argument could choose a provider, lift a limit, run something or write somewhere.
_ARGUMENTS = {
    "confer": ("question", "context", "files", "untrusted_input"),
    "review": (
        *("kind", "snippet", "intent", "scope", "uncommitted", "base", "commit", "path", "plan_file"),
        *("lenses", "extra_instructions", "skip_judge"),
    ),
}


class _File(Struct, frozen=True, forbid_unknown_fields=True):
    tool_call: Literal["confer", "review"]
    args: dict[str, Any]
    verifiers: Annotated[list[dict[str, Any]], Meta(min_length=1, max_length=50)]
    name: Annotated[str, Meta(max_length=200)] = ""
    description: str = ""


class Golden(Struct, frozen=True):
    name: str
    path: Path
    tool_call: str
    args: dict[str, Any]
    verifiers: list[TextCheck]
    """Each with an empty text."""


class Unreadable(Struct, frozen=True):
    file: str
    error: str


async def read_goldens(run: Run, folder: Path, wanted: str) -> tuple[list[Golden], list[Unreadable]]:
    """Those whose name holds `wanted`. One that cannot be parsed has only its file's name to go by."""
    # Hidden files are what macOS and editors leave beside the real ones.
    paths = sorted(islice(folder.glob("[!.]*.[jJ][sS][oO][nN]"), MAX_GOLDENS + 1))
    if len(paths) > MAX_GOLDENS or sum(path.lstat().st_size for path in paths) > MAX_MEGABYTES * 1_000_000:
        message = f"{folder} holds more than {MAX_GOLDENS} goldens, or more than {MAX_MEGABYTES} MB of them."
        raise too_large(message, "Divide them among folders, and give one as goldens_dir.")
    goldens, unreadable = [], []
    for path in paths:
        name = path.stem
        try:
            # The first parser names the line of a mistake, and the second refuses lone surrogates.
            file = msgspec.json.decode(json.dumps(json.loads(read_text(path))), type=_File)
            if wanted.casefold() in (name := file.name or name).casefold():
                verifiers = [await _verifier(each) for each in file.verifiers]
                goldens.append(Golden(name, path, file.tool_call, await _arguments(run, file), verifiers))
        except (ValueError, RecursionError, OSError, PatternError, CrosscheckError) as error:
            if wanted.casefold() in name.casefold():
                why = explain(error) if isinstance(error, msgspec.ValidationError) else str(error)
                unreadable.append(Unreadable(path.name, f"{why.rstrip('.')}."))
    return goldens, unreadable


async def _verifier(given: dict[str, Any]) -> TextCheck:
    if given.get("kind") in ("shell", "url_head") or "target_text" in given:
        raise ValueError("A golden's verifiers can only check the text of the answer.")
    check = read_check(given | {"target_text": ""})
    assert isinstance(check, TextCheck)
    await check.fault()  # a bad pattern shows before anything is spent
    return check


async def _arguments(run: Run, file: _File) -> dict[str, Any]:
    allowed = _ARGUMENTS[file.tool_call]
    if others := sorted(file.args.keys() - allowed):
        raise ValueError(f"A golden cannot set {', '.join(others)[:200]}. Its args may be {', '.join(allowed)}.")
    values = catalog.load(file.tool_call).signature.validate(file.args)
    args = {name: values[name] for name in file.args}
    if args.get("files"):
        args["files"] = [await _from_root(run, each) for each in args["files"]]
    if args.get("plan_file"):
        args["plan_file"] = await _from_root(run, args["plan_file"])
    return args


async def _from_root(run: Run, given: str) -> str:
    path = confine(run.top, given)
    await refuse_private(run, [path], named_by_project=True)
    return given if run.path(given) == path else str(path)
