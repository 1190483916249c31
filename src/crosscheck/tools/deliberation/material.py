"""Puts together what a panel is shown: the caller's request, after any memory, files and context."""

from collections.abc import Sequence

from crosscheck.engine import session
from crosscheck.engine.arguments import MAX_TEXT_CHARACTERS
from crosscheck.engine.private_files import refuse_private
from crosscheck.engine.prompting import fence, prompts_beside
from crosscheck.engine.run import Run
from crosscheck.engine.texts import read_text
from crosscheck.errors import invalid_argument, too_large

_instructions = prompts_beside(__file__)


def instructions(*names: str) -> str:
    return _instructions(*names, "material")


async def briefing(
    run: Run,
    request: str,
    context: str | None,
    *,
    files: Sequence[str] = (),
    untrusted: bool = False,
    memory: bool = False,
) -> str:
    if memory and not run.session_id:
        raise invalid_argument("`inject_session_memory` needs `session_id`.", "Give the session's id.")
    pieces = [("MEMORY", await session.recollection(run) if memory else ""), ("CONTEXT", context or "")]
    size = len(request) + len(context or "")
    paths = {given: run.path(given) for given in files}
    await refuse_private(run, paths.values())
    for given, path in paths.items():
        _check_size(size)
        pieces.append(("FILE", f"{given}\n\n{read_text(path)}"))
        size += len(pieces[-1][1])
    _check_size(size)
    if untrusted:
        run.canary.watch("\n".join([request, *(text for _, text in pieces)]))
    return "\n\n".join([*(fence(label, text) for label, text in pieces if text.strip()), request])


def _check_size(characters: int) -> None:
    if characters > MAX_TEXT_CHARACTERS:
        message = f"The request, its context and its files are longer than {MAX_TEXT_CHARACTERS:,} characters."
        raise too_large(message, "Send only the part that it is about.")
