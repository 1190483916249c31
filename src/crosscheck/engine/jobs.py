"""A server's calls in flight. One that outlasts its request, or whose result needs pages, is kept under its id."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from typing import Any

from msgspec import Struct

from crosscheck.errors import CrosscheckError, ErrorCode, not_found
from crosscheck.events import Event, Listener, Outcome, Progress, ignore
from crosscheck.store.jobs import KEPT_HOURS, Arrival, JobFolder, JobRecord, JobStatus, new_id

MAX_IN_FLIGHT = 500
_MAX_UNSAVED = 50
_POLL_SECONDS = 0.2


class Ending(Struct, frozen=True):
    """What a call gives its caller: a result or, with `raised`, an error."""

    data: dict[str, Any]
    outcome: Outcome = "incomplete"
    raised: Exception | None = None


Work = Callable[[Listener], Coroutine[Any, Any, Ending]]


class Job:
    def __init__(self, tool: str, page_bytes: int, work: Work) -> None:
        self.id = new_id()
        self.save: Callable[[Job], object] | None = None
        """Set once it is kept."""
        self._arrived: list[Arrival] = []
        self._tool = tool
        self._page_bytes = page_bytes
        self._started_at = time.time()
        self._pending: dict[str, None] = {}
        self._listeners: list[Listener] = []
        self._stopped_as: JobStatus | None = None
        self.task = asyncio.create_task(work(self._hear))

    async def finishes_within(self, seconds: float | None, listen: Listener = ignore) -> bool:
        """Cancelling this wait leaves the job running."""
        self._listeners.append(listen)
        try:
            await asyncio.wait([self.task], timeout=seconds)
        finally:
            self._listeners.remove(listen)
        return self.task.done()

    def stop(self, status: JobStatus = "cancelled") -> None:
        """Only once: a second cancellation would leave it no time to end its programs gently."""
        if self._stopped_as is None:
            self._stopped_as = status
            self.task.cancel()

    def record(self) -> JobRecord:
        ending = self.task.result() if self.task.done() and not self.task.cancelled() else None
        unfinished = self._stopped_as or "interrupted" if self.task.done() else "running"
        return JobRecord(
            job_id=self.id,
            tool=self._tool,
            status=("failed" if ending.raised else "done") if ending else unfinished,
            started_at=self._started_at,
            elapsed_ms=round((time.time() - self._started_at) * 1000),
            page_bytes=self._page_bytes,
            arrived=[] if ending else list(self._arrived),
            pending=[] if ending else list(self._pending),
            result=ending.data if ending else None,
            outcome=ending.outcome if ending else "incomplete",
        )

    def _hear(self, event: Event) -> None:
        if isinstance(event, Progress):
            request = f"{event.panelist} ({event.task})"
            if event.state in ("waiting", "streaming", "retrying"):
                self._pending[request] = None
            elif not self._stopped_as:  # a stopped job says whom it never heard from
                self._pending.pop(request, None)
            if event.state in ("done", "failed"):
                error = event.detail if event.state == "failed" else None
                self._arrived.append(Arrival(event.panelist, event.task, event.reply or None, error))
                if self.save:
                    self.save(self)
        for listen in self._listeners:
            listen(event)


class Jobs:
    def __init__(self, folder: JobFolder) -> None:
        self._folder = folder
        self._in_flight: dict[str, Job] = {}
        self._tending: set[asyncio.Task[None]] = set()
        self._unsaved: dict[str, JobRecord] = {}

    def start(self, tool: str, page_bytes: int, work: Work) -> Job:
        if len(self._in_flight) >= MAX_IN_FLIGHT:
            message = f"{MAX_IN_FLIGHT} calls are running already."
            raise CrosscheckError(ErrorCode.TOO_LARGE, message, "Wait for some, or cancel them.", transient=True)
        job = Job(tool, page_bytes, work)
        self._in_flight[job.id] = job
        job.task.add_done_callback(lambda task: self._finished(job))
        return job

    def keep(self, job: Job) -> JobRecord:
        """From now on it can be fetched by its id."""
        job.save = self._save
        if not job.task.done():
            tending = asyncio.create_task(self._tend(job))
            self._tending.add(tending)
            tending.add_done_callback(self._tending.discard)
        return self._save(job)

    async def wait(self, job_id: str, seconds: float | None, listen: Listener, *, cancel: bool) -> JobRecord:
        """The job once it has ended or, failing that, after `seconds`."""
        if job := self._in_flight.get(job_id):
            if cancel:
                job.stop()
            await job.finishes_within(seconds, listen)
            return job.record()
        return self._unsaved.get(job_id) or await self._wait_for_file(job_id, seconds, listen, cancel=cancel)

    async def close(self) -> None:
        jobs = list(self._in_flight.values())
        for job in jobs:
            job.stop("interrupted")
        await asyncio.gather(*(job.finishes_within(None) for job in jobs), *self._tending)
        self._folder.close()

    async def _wait_for_file(self, job_id: str, seconds: float | None, listen: Listener, *, cancel: bool) -> JobRecord:
        started, told = time.monotonic(), 0
        while (record := self._folder.load(job_id)) and record.status == "running":
            if cancel:
                self._folder.ask_to_cancel(job_id)
            for each in record.arrived[told:]:
                listen(Progress(each.provider, each.task, "failed" if each.error else "done", each.error or ""))
            told = len(record.arrived)
            if seconds is not None and time.monotonic() - started >= seconds:
                break
            await asyncio.sleep(_POLL_SECONDS)
        if record is None:
            hint = f"Check the id. A job is kept for {KEPT_HOURS} hours; after that, make the call again."
            raise not_found(f"There is no job {job_id[:40]!r}.", hint)
        return record

    async def _tend(self, job: Job) -> None:
        """Other processes cancel a job through its files."""
        while not await job.finishes_within(_POLL_SECONDS):
            if self._folder.is_asked_to_cancel(job.id):
                job.stop()

    def _finished(self, job: Job) -> None:
        del self._in_flight[job.id]
        if job.save:
            self._save(job)

    def _save(self, job: Job) -> JobRecord:
        record = job.record()
        try:
            self._folder.save(record)
        except OSError:  # a full disk must not cost the caller an answer that they have paid for
            if job.task.done():
                self._unsaved = dict([*self._unsaved.items(), (job.id, record)][-_MAX_UNSAVED:])
        return record
