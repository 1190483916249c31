"""Where the file is, what it holds, and the conventions that a new version keeps."""

import os
from pathlib import Path
from typing import Self

from msgspec import Struct

from crosscheck.engine.run import Run
from crosscheck.engine.texts import decode_text, read_bytes
from crosscheck.errors import invalid_argument
from crosscheck.system.files import confine

BOM = "\ufeff"
ELSEWHERE = "Give another target_path."


class Target(Struct, frozen=True):
    given: str
    name: str
    """From the repository's root, with any links resolved."""
    path: Path
    content: str | None
    """Exactly as it is stored. None for a new file."""

    @classmethod
    def read(cls, run: Run, given: str) -> Self:
        path = Path(os.path.realpath(confine(run.top, str(run.path(given)))))
        name = path.relative_to(run.top).as_posix()
        if given.endswith(("/", os.sep)) or (os.path.lexists(path) and not path.is_file()):
            raise invalid_argument(f"The target {given} is not a file.", "Give the path of a file.")
        if name.lower().partition("/")[0] == ".crosscheck":
            raise invalid_argument("crosscheck keeps its own state in .crosscheck.", ELSEWHERE)
        try:
            path.stat()
            decode_text(name, content := read_bytes(path))  # refuses what is too large, or not text
        except FileNotFoundError:
            return cls(given, name, path, None)
        except OSError as error:
            raise invalid_argument(f"{given} cannot be written: {error.strerror}.", ELSEWHERE) from error
        return cls(given, name, path, content.decode())

    @property
    def text(self) -> str:
        """Line for line the same, with line feeds only."""
        return (self.content or "").removeprefix(BOM).replace("\r\n", "\n")

    @property
    def bom(self) -> str:
        return BOM * (self.content or "").startswith(BOM)

    @property
    def line_ending(self) -> str:
        """That of most of its lines."""
        content = self.content or ""
        return "\r\n" if content.count("\r\n") * 2 > content.count("\n") else "\n"
