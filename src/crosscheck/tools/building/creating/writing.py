"""Writes the target file. All that can forbid it is checked before anything is spent, and again at the write."""

import contextlib
import os
import re
import stat
from collections.abc import Sequence

from msgspec import Struct

from crosscheck.engine.run import Run
from crosscheck.errors import CrosscheckError, invalid_argument
from crosscheck.system.files import write_atomically
from crosscheck.tools.building.creating.documents import Document
from crosscheck.tools.targets.target import ELSEWHERE, Target

_PLACEHOLDER = re.compile(r"\[(?:REDACTED_\w+|CANARY_REDACTED)\]")


class Artifact(Struct, frozen=True):
    path: str
    bytes: int


def require_writable(run: Run, target: Target, documents: Sequence[Document], *, overwrite: bool) -> None:
    run.require_root()
    if not os.access(next(each for each in (target.path, *target.path.parents) if each.exists()), os.W_OK):
        raise invalid_argument(f"{target.name} cannot be written.", "Check its folders and permissions.")
    if target.content is None:
        return
    if not overwrite:
        raise invalid_argument(f"{target.name} exists.", "Set overwrite (--overwrite) to replace it.")
    if run.mask(target.text) != target.text:
        message = f"{target.name} holds what looks like a secret. No model sees that, so replacing it would lose it."
        raise invalid_argument(message, ELSEWHERE)
    if any((each.truncated or each.error) and _is_target(run, each.source, target) for each in documents):
        message = f"{target.name} could not be read whole, so replacing it would lose the rest."
        raise invalid_argument(message, f"{ELSEWHERE} Or use fewer documents, or models with larger windows.")


def write(run: Run, target: Target, text: str) -> Artifact:
    """Nothing is awaited between the last look and the write."""
    if Target.read(run, target.given) != target:
        raise invalid_argument("It has changed since this call began.", "Run it again.")
    is_new = target.content is None
    if held := set(_PLACEHOLDER.findall(text)) - set(_PLACEHOLDER.findall(target.text)):
        problem = f"The new text has {', '.join(sorted(held))} where something was masked."
        if not is_new:
            raise invalid_argument(problem, ELSEWHERE)
        run.warn(problem)
    content = (target.bom + f"{text}\n".replace("\n", target.line_ending)).encode()
    target.path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(target.path, content, None if is_new else stat.S_IMODE(target.path.stat().st_mode))
    return Artifact(target.name, len(content))


def _is_target(run: Run, source: str, target: Target) -> bool:
    with contextlib.suppress(OSError, CrosscheckError):
        return run.path(source).samefile(target.path)
    return False
