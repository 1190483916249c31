"""The folder that every review leaves behind."""

import asyncio
import contextlib
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from crosscheck.backends.backend import Request
from crosscheck.engine.run import Run
from crosscheck.errors import CrosscheckError, ErrorCode
from crosscheck.reviews.result import Review
from crosscheck.store.folder import state_folder
from crosscheck.system.files import as_file_name, confine, write_atomically

KEPT_RUNS = 50
"""In the default place only; folders that the user chose are never pruned."""

_BUNDLE = "bundle.json"
_RUN_ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{6}")


class RunFolder:
    def __init__(self, run: Run, path: Path) -> None:
        self._warn = run.warn
        self.path = run.log_root = path
        with self._explaining():
            path.mkdir(parents=True, exist_ok=True)
            (path / _BUNDLE).unlink(missing_ok=True)  # an earlier run's verdict must not pass for this one's

    @classmethod
    async def for_run(cls, run: Run) -> "RunFolder":
        if configured := run.settings.review.runs_dir:
            parent = Path(configured).expanduser()
            if not parent.is_absolute():
                parent = confine(run.root, configured)
        else:
            state, warning = await state_folder(run.env, run.root)
            if warning:
                run.warn(warning)
            parent = state / "runs"
            _prune(parent)
        return cls(run, parent / run.id)

    def save(self, review: Review) -> Review:
        try:
            write_atomically(self.path / _BUNDLE, msgspec.json.format(msgspec.json.encode(review)) + b"\n")
        except OSError as error:  # the result has been paid for, and the caller still gets it
            self._warn(f"Cannot write to the run folder {self.path}: {error.strerror}.")
        return review

    @contextlib.contextmanager
    def saving_if_stopped(self, so_far: Callable[[], Review]) -> Iterator[None]:
        try:
            yield
        except (asyncio.CancelledError, CrosscheckError) as stop:
            summary = stop.message if isinstance(stop, CrosscheckError) else "The review was interrupted."
            self.save(replace(so_far(), verdict="incomplete", summary=summary))
            raise

    def write_prompts(self, reviewer: str, requests: Sequence[Request]) -> None:
        with self._explaining():
            folder = confine(self.path.resolve(), "prompts")
            folder.mkdir(exist_ok=True)
            for number, request in enumerate(requests, 1):
                name = f"{as_file_name(reviewer)}-{number}.txt"
                write_atomically(folder / name, f"{request.prompt.system}\n\n{request.prompt.user}\n".encode())

    @contextlib.contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            message = f"Cannot write to the run folder {self.path}: {error.strerror}."
            raise CrosscheckError(ErrorCode.STORAGE_FAILED, message, "Choose another with --run-dir.") from error


def _prune(parent: Path) -> None:
    with contextlib.suppress(OSError):
        runs = [entry for entry in parent.iterdir() if _RUN_ID.fullmatch(entry.name)]
        for old in sorted(runs, key=lambda entry: entry.lstat().st_mtime_ns, reverse=True)[KEPT_RUNS - 1 :]:
            shutil.rmtree(old, ignore_errors=True)
