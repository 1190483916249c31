"""The file that a solution is for: what a model is shown of it, and the patch that `git apply` takes."""

import re
from difflib import SequenceMatcher, unified_diff
from typing import Self

from msgspec import Struct

from crosscheck.engine.run import Run
from crosscheck.reviews.subjects.texts import decode_text, read_bytes
from crosscheck.system.files import confine

_BOM = "\ufeff"
_PLACEHOLDER = "[REDACTED_"


class NoPatchError(Exception):
    pass


class Target(Struct, frozen=True):
    name: str
    """From the repository's root."""
    content: str | None
    """Exactly as it is stored. None for a new file."""
    shown: str
    """Line for line the same, with line feeds only and secrets masked."""

    @classmethod
    def read(cls, run: Run, given: str) -> Self:
        path, top = run.path(given), run.root or run.runtime.cwd
        name = confine(top, str(path)).resolve().relative_to(top).as_posix()
        if not (path.exists() or path.is_symlink()):
            return cls(name, None, "")
        decode_text(given, content := read_bytes(path))  # refuses what is too large, or not text
        return cls(name, content.decode(), run.withhold(content.decode("utf-8-sig").replace("\r\n", "\n")))

    def patch(self, proposal: str) -> str:
        """Empty if nothing changes. The file keeps its line endings, its BOM and its lack of a final newline."""
        old = _lines(self.content or "")
        new = self._rewritten(proposal.replace("\r\n", "\n").split("\n"))
        secret = {line for line, seen in zip(old, self._shown_lines(), strict=False) if seen not in line}
        for context in (3, 2, 1):  # git needs at least one line
            hunks = list(unified_diff(old, new, n=context))[2:]
            if not any(line[1:] in secret for line in hunks):
                ended = (line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in hunks)
                return self._header() + "".join(ended) if hunks else ""
        raise NoPatchError("it would show a line that holds a secret, since the change is on or next to one")

    def _shown_lines(self) -> list[str]:
        return [line.removesuffix("\n") for line in _lines(self.shown)]

    def _rewritten(self, wanted: list[str]) -> list[str]:
        content = self.content or ""
        ending = "\r\n" if content.count("\r\n") * 2 > content.count("\n") else "\n"
        kept = [line if line.endswith("\n") else line + ending for line in _lines(content.removeprefix(_BOM))]
        new: list[str] = []
        for change, start, end, first, last in SequenceMatcher(None, self._shown_lines(), wanted).get_opcodes():
            if change != "equal" and _PLACEHOLDER in "".join(wanted[first:last]):
                raise NoPatchError("it would write the placeholder of a masked secret into the file")
            new += kept[start:end] if change == "equal" else [line + ending for line in wanted[first:last]]
        text = _BOM * content.startswith(_BOM) + "".join(new)
        return _lines(text if not content or content.endswith("\n") else re.sub(r"\r?\n\Z", "", text))

    def _header(self) -> str:
        before, after = (_quoted(f"{side}/{self.name}") for side in "ab")
        origin = f"--- {before}" if self.content is not None else "new file mode 100644\n--- /dev/null"
        return f"diff --git {before} {after}\n{origin}\n+++ {after}\n"


def _lines(text: str) -> list[str]:
    """As git counts them: str.splitlines also breaks at form feeds and the like."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _quoted(path: str) -> str:
    escaped = re.sub(r'[\x00-\x1f"\\]', lambda odd: f"\\{ord(odd[0]):03o}", path)
    return f'"{escaped}"' if escaped != path or " " in path else path
