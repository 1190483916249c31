"""Jobs as private files, so that a result outlives its server and any process of the user's can fetch it."""

import contextlib
import os
import re
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from crosscheck.events import Outcome
from crosscheck.system.files import write_atomically

if TYPE_CHECKING:
    from filelock import BaseFileLock

KEPT_HOURS = 24
MAX_KEPT = 1000

JobStatus = Literal["running", "done", "failed", "cancelled", "interrupted"]


class Arrival(Struct, frozen=True, omit_defaults=True):
    """One model's own words, or its failure, before the tool has checked or combined anything."""

    provider: str
    task: str
    response: str | None = None
    error: str | None = None


class JobRecord(Struct, frozen=True, kw_only=True):
    job_id: str
    tool: str
    status: JobStatus
    started_at: float
    elapsed_ms: int
    page_bytes: int
    """Kept with it, so that its pages stay the same."""
    arrived: list[Arrival] = []
    pending: list[str] = []
    result: dict[str, Any] | None = None
    """What the call returned or, if it failed, its error."""
    outcome: Outcome = "incomplete"
    owner: str = ""


def new_id() -> str:
    """There is no way to list jobs, so knowing this is what makes a job the caller's own."""
    return os.urandom(12).hex()


class JobFolder:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._owner = new_id()
        self._held: BaseFileLock | None = None

    def save(self, record: JobRecord) -> None:
        self._path.mkdir(mode=0o700, parents=True, exist_ok=True)
        if record.status == "running" and self._held is None:
            lock = self._lock_of(self._owner)
            lock.acquire()  # the system releases it however this process ends
            self._held = lock
        try:
            write_atomically(self._file(record.job_id), msgspec.json.encode(replace(record, owner=self._owner)))
        except OSError:
            if record.status != "running":  # or other processes would go on waiting for it
                self._file(record.job_id).unlink(missing_ok=True)
            raise
        if record.status != "running":
            self._sweep()

    def load(self, job_id: str) -> JobRecord | None:
        record = self._read(job_id)
        if record and record.status == "running" and not self._is_alive(record.owner):
            record = self._read(job_id)  # it may have finished in between
            return replace(record, status="interrupted") if record and record.status == "running" else record
        return record

    def ask_to_cancel(self, job_id: str) -> None:
        self._file(job_id, "cancel").touch()

    def is_asked_to_cancel(self, job_id: str) -> bool:
        return os.path.exists(self._file(job_id, "cancel"))  # noqa: PTH110 - pathlib raises on a forbidden folder

    def close(self) -> None:
        if self._held:
            self._held.release()
            self._held = None

    def _file(self, name: str, ending: str = "json") -> Path:
        return self._path / f"{name}.{ending}"

    def _read(self, job_id: str) -> JobRecord | None:
        with contextlib.suppress(FileNotFoundError, NotADirectoryError, msgspec.DecodeError):
            if re.fullmatch(r"[0-9a-f]{24}", job_id) and self._file(job_id).stat().st_mtime > _oldest_kept():
                return msgspec.json.decode(self._file(job_id).read_bytes(), type=JobRecord)
        return None

    def _lock_of(self, owner: str) -> "BaseFileLock":
        from filelock import FileLock

        return FileLock(self._file(owner, "lock"), blocking=False, thread_local=False)

    def _is_alive(self, owner: str) -> bool:
        try:
            with self._lock_of(owner):
                return False
        except TimeoutError:
            return True

    def _sweep(self) -> None:
        with contextlib.suppress(OSError):  # another server is sweeping too
            files = sorted(((path.stat().st_mtime, path) for path in self._path.iterdir()), reverse=True)
            for rank, (written_at, path) in enumerate(files):
                is_old = rank >= MAX_KEPT or written_at < _oldest_kept()
                if is_old and not (path.suffix == ".lock" and self._is_alive(path.stem)):
                    path.unlink(missing_ok=True)


def _oldest_kept() -> float:
    return time.time() - KEPT_HOURS * 3600
