"""Turns a file's whole new content into the patch that `git apply` takes."""

import re
from difflib import SequenceMatcher, unified_diff

from crosscheck.tools.targets.target import Target

_PLACEHOLDER = "[REDACTED_"


class NoPatchError(Exception):
    pass


def patch_for(target: Target, shown: str, proposal: str) -> str:
    """`shown` is the file's text as the model saw it, with secrets masked.

    Empty if nothing changes. The file keeps its line endings, its BOM and its lack of a final newline.
    """
    old, seen = _lines(target.content or ""), [line.removesuffix("\n") for line in _lines(shown)]
    new = _rewritten(target, seen, proposal.split("\n"))
    secret = {line for line, masked in zip(old, seen, strict=False) if masked not in line}
    for context in (3, 2, 1):  # git needs at least one line
        hunks = list(unified_diff(old, new, n=context))[2:]
        if not any(line[1:] in secret for line in hunks):
            ended = (line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in hunks)
            return _header(target) + "".join(ended) if hunks else ""
    raise NoPatchError("it would show a line that holds a secret, since the change is on or next to one")


def _rewritten(target: Target, seen: list[str], wanted: list[str]) -> list[str]:
    content, ending = target.content or "", target.line_ending
    kept = [line if line.endswith("\n") else line + ending for line in _lines(content.removeprefix(target.bom))]
    new: list[str] = []
    for change, start, end, first, last in SequenceMatcher(None, seen, wanted).get_opcodes():
        if change != "equal" and _PLACEHOLDER in "".join(wanted[first:last]):
            raise NoPatchError("it would write the placeholder of a masked secret into the file")
        new += kept[start:end] if change == "equal" else [line + ending for line in wanted[first:last]]
    text = target.bom + "".join(new)
    return _lines(text if not content or content.endswith("\n") else re.sub(r"\r?\n\Z", "", text))


def _header(target: Target) -> str:
    before, after = (_quoted(f"{side}/{target.name}") for side in "ab")
    origin = f"--- {before}" if target.content is not None else "new file mode 100644\n--- /dev/null"
    return f"diff --git {before} {after}\n{origin}\n+++ {after}\n"


def _lines(text: str) -> list[str]:
    """As git counts them: str.splitlines also breaks at form feeds and the like."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _quoted(path: str) -> str:
    escaped = re.sub(r'[\x00-\x1f"\\]', lambda odd: f"\\{ord(odd[0]):03o}", path)
    return f'"{escaped}"' if escaped != path or " " in path else path
