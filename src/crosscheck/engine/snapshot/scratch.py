"""The private folders that hold the copies, and the thread that writes to them."""

import asyncio
import json
import os
import re
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from crosscheck.errors import invalid_argument
from crosscheck.system.temporary import TemporaryFolder

T = TypeVar("T")


class Scratch:
    def __init__(self, checkout: Path | None) -> None:
        self._checkout = checkout
        self._folders: list[TemporaryFolder] = []
        self._thread = ThreadPoolExecutor(1)

    def new_folder(self) -> Path:
        # An agent CLI looks for configuration in every folder above its own, so the checkout must not be one of them.
        if self._checkout and Path(tempfile.gettempdir()).resolve().is_relative_to(self._checkout.resolve()):
            raise invalid_argument(
                f"The temporary folder {tempfile.gettempdir()} is inside the repository.",
                "Set TMPDIR to a folder outside it.",
            )
        self._folders.append(TemporaryFolder("snapshot"))
        return self._folders[-1].path

    async def write(self, work: Callable[[], T]) -> T:
        """A thread outlives a cancelled caller, so all writing is done on one that `remove` waits for."""
        return await asyncio.wrap_future(self._thread.submit(work))

    def to_relative_paths(self, text: str) -> str:
        for folder in (each.path for each in self._folders):
            if folder.name in text:
                spellings = "|".join(map(re.escape, sorted(_spellings(folder), key=len, reverse=True)))
                pattern = rf"(?:file:///??)?(?:{spellings})(?:(?P<inside>{_SEPARATOR}(?=[^\s\"'`)]))|/?)"
                text = re.sub(pattern, lambda match: "" if match["inside"] else ".", text)
        return text

    async def remove(self, warn: Callable[[str], None]) -> None:
        """Runs to its end even if the caller is cancelled."""
        await asyncio.shield(asyncio.get_running_loop().run_in_executor(None, self._remove))
        for folder in filter(os.path.lexists, (each.path for each in self._folders)):
            warn(f"The copy of the code in {folder} could not be removed.")

    def _remove(self) -> None:
        self._thread.shutdown(cancel_futures=True)
        for folder in self._folders:
            folder.remove()


# Elsewhere than on Windows, a backslash after a path begins a JSON escape.
_SEPARATOR = r"(?:\\?/|\\{1,2})" if os.sep == "\\" else r"\\?/"


def _spellings(folder: Path) -> set[str]:
    plain = {text for path in (folder, folder.resolve()) for text in (str(path), path.as_posix())}
    escaped = {json.dumps(text, ensure_ascii=only_ascii)[1:-1] for text in plain for only_ascii in (True, False)}
    return plain | escaped | {text.replace("/", "\\/") for text in escaped}
