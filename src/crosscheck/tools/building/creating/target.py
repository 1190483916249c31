"""The file that `create` writes. All that can forbid it is checked before anything is spent, and again at the write."""

import codecs
import contextlib
import os
import re
import stat
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from crosscheck.engine.arguments import invalid_argument
from crosscheck.engine.run import Run
from crosscheck.errors import CrosscheckError
from crosscheck.reviews.subjects.opening import require_root
from crosscheck.reviews.subjects.texts import decode_text, read_bytes
from crosscheck.system.files import confine, write_atomically
from crosscheck.tools.building.creating.documents import Document

_PLACEHOLDER = re.compile(r"\[(?:REDACTED_\w+|CANARY_REDACTED)\]")
_ELSEWHERE = "Give another target_path."


class Artifact(Struct, frozen=True):
    path: str
    bytes: int


class Target:
    def __init__(self, run: Run, given: str) -> None:
        self._run = run
        self._given = given
        try:
            self._path = self._locate()
            self._before = self._content()
        except OSError as error:
            raise invalid_argument(f"{given} cannot be used: {error.strerror}.", _ELSEWHERE) from error
        self.name = self._path.relative_to(require_root(run)).as_posix()

    def require_writable(self, documents: Sequence[Document], *, overwrite: bool) -> None:
        if self._before is None:
            return
        if not overwrite:
            raise invalid_argument(f"{self.name} exists.", "Set overwrite (--overwrite) to replace it.")
        text = decode_text(self.name, self._before)
        if self._run.mask(text) != text:
            message = f"{self.name} holds what looks like a secret. No model sees that, so replacing it would lose it."
            raise invalid_argument(message, _ELSEWHERE)
        if any((each.truncated or each.error) and self._is(each.source) for each in documents):
            message = f"{self.name} could not be read whole, so replacing it would lose the rest."
            raise invalid_argument(message, f"{_ELSEWHERE} Or use fewer documents, or models with larger windows.")

    def write(self, text: str) -> Artifact:
        """Nothing is awaited between the last look and the write."""
        if self._locate() != self._path or self._content() != self._before:
            raise invalid_argument("It has changed since this call began.", "Run it again.")
        before = self._before or b""
        if held := set(_PLACEHOLDER.findall(text)) - set(_PLACEHOLDER.findall(before.decode())):
            problem = f"The new text has {', '.join(sorted(held))} where something was masked."
            if self._before is not None:
                raise invalid_argument(problem, _ELSEWHERE)
            self._run.warn(problem)
        lines = re.sub(r"\r?\n", "\r\n" if b"\r\n" in before else "\n", f"{text}\n")
        content = codecs.BOM_UTF8 * before.startswith(codecs.BOM_UTF8) + lines.encode()
        self._path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self._path, content, None if self._before is None else stat.S_IMODE(self._path.stat().st_mode))
        return Artifact(self.name, len(content))

    def _locate(self) -> Path:
        root = require_root(self._run)
        path = Path(os.path.realpath(confine(root, str(self._run.path(self._given)))))
        if self._given.endswith(("/", os.sep)) or (os.path.lexists(path) and not path.is_file()):
            raise invalid_argument(f"The target {self._given} is not a file.", "Give the path of a file.")
        if path.relative_to(root).parts[0].lower() == ".crosscheck":
            raise invalid_argument("crosscheck keeps its own state in .crosscheck.", _ELSEWHERE)
        nearest = next(each for each in path.parents if os.path.lexists(each))
        if not nearest.is_dir() or not os.access(path if path.exists() else nearest, os.W_OK):
            raise invalid_argument(f"{self._given} cannot be written.", "Check its folders and permissions.")
        return path

    def _content(self) -> bytes | None:
        return read_bytes(self._path) if self._path.exists() else None

    def _is(self, source: str) -> bool:
        with contextlib.suppress(OSError, CrosscheckError):
            return self._run.path(source).samefile(self._path)
        return False
