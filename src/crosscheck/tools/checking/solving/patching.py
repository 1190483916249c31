"""Turns a file's whole new content into the patch that `git apply` takes.

Git does the comparing, since difflib takes minutes over lines that repeat. Neither side holds a secret.
"""

import re
from collections import defaultdict, deque
from collections.abc import Mapping

from crosscheck.system.git import Git
from crosscheck.system.temporary import TemporaryFolder
from crosscheck.tools.targets.target import Target

_PLACEHOLDER = "[REDACTED_"


class NoPatchError(Exception):
    pass


async def patch_for(target: Target, shown: str, proposal: str, variables: Mapping[str, str]) -> str:
    """`shown` is the file's text as the model saw it, with secrets masked. Empty if nothing changes."""
    with TemporaryFolder("patch") as folder:
        for name, text in zip(("old", "new"), _as_stored(target, shown, proposal), strict=True):
            (folder / name).write_bytes(text.encode())
        git = Git(folder, variables).without_user_config(folder)
        for context in (3, 2, 1):  # git needs at least one line
            compared = await git.attempt("diff", "--no-index", "--text", f"--unified={context}", "old", "new")
            hunks = re.sub(r"(?m)^(@@ .*? @@).*", r"\1", compared.stdout.decode().partition("\n+++ b/new\n")[2])
            if compared.exit_code and not hunks:
                raise git.failure(compared)
            marks = {line[0] for line in hunks.split("\n") if _PLACEHOLDER in line}
            if "+" in marks:
                raise NoPatchError("it would write the placeholder of a masked secret into the file")
            if not marks or shown == target.text:
                return hunks and _header(target) + hunks
    raise NoPatchError("it would show a line that holds a secret, since the change is on or next to one")


def _as_stored(target: Target, shown: str, proposal: str) -> tuple[str, str]:
    """Both texts with the file's BOM and line endings, and without a final newline if it has none."""
    *whole, unended = shown.split("\n")
    old = list(zip(whole, re.findall(r"\r?\n", target.content or ""), strict=True))
    endings, usual = defaultdict[str, deque[str]](deque), target.line_ending
    for line, ending in old:
        endings[line].append(ending)
    new = "".join(line + (endings[line].popleft() if endings[line] else usual) for line in proposal.split("\n"))
    return (
        target.bom + "".join(line + ending for line, ending in old) + unended,
        target.bom + (re.sub(r"\r?\n\Z", "", new) if unended else new),
    )


def _header(target: Target) -> str:
    before, after = (_quoted(f"{side}/{target.name}") for side in "ab")
    origin = f"--- {before}" if target.content is not None else "new file mode 100644\n--- /dev/null"
    return f"diff --git {before} {after}\n{origin}\n+++ {after}\n"


def _quoted(path: str) -> str:
    escaped = re.sub(r'[\x00-\x1f"\\]', lambda odd: f"\\{ord(odd[0]):03o}", path)
    return f'"{escaped}"' if escaped != path or " " in path else path
