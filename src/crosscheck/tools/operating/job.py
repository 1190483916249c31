"""Fetches, pages and cancels the calls that an MCP server has turned into jobs."""

from typing import Annotated, Any, Literal

import msgspec

from crosscheck.engine.arguments import Arg, Count
from crosscheck.engine.operation import operation
from crosscheck.engine.paging import Rest, paginate
from crosscheck.engine.result import Outcome, Result
from crosscheck.engine.run import Run
from crosscheck.engine.surroundings import server_settings
from crosscheck.errors import CrosscheckError, ErrorCode, invalid_argument
from crosscheck.store.jobs import JobRecord, JobStatus

_ENVELOPE_BYTES = 600
_UNFINISHED = "so there is no result: `arrived` holds raw replies that nothing has checked."
_NEXT_STEPS = {
    "running": f"Call `job` with this job_id to wait for it; do not repeat the call. It has not ended, {_UNFINISHED}",
    "cancelled": f"It was cancelled, {_UNFINISHED}",
    "interrupted": f"Make the call again. Its server stopped, {_UNFINISHED}",
}


class JobState(Result, frozen=True):
    status: JobStatus
    job_id: str
    job_tool: str
    elapsed_ms: int
    job_outcome: Outcome | None = None
    """Once it has ended."""
    next_step: str = ""
    page: int | None = None
    pages: int | None = None
    result: dict[str, Any] | None = None
    arrived: list[Any] = []
    """Each as an `Arrival`."""
    pending: list[str] = []
    continued: list[Rest] = []
    """On a later page."""

    @property
    def outcome(self) -> Outcome:
        return self.job_outcome or "incomplete"


@operation("reads")
async def job(
    run: Run,
    job_id: Annotated[str, Arg("From a call that is still running, or whose result was cut.", "", positional=True)],
    *,
    action: Annotated[Literal["wait", "cancel"], Arg("Wait for its end, or stop it.", "")] = "wait",
    page: Annotated[Count | None, Arg("One page of a long result, as a host gets it.", "", metavar="N")] = None,
) -> JobState:
    """Wait for, cancel, or read another page of a call that returned a job_id."""
    over_mcp = run.runtime.door == "mcp"
    seconds = server_settings(run.runtime).job_wait_seconds if over_mcp else None
    record = await run.runtime.jobs.wait(job_id.strip(), seconds, run.listen, cancel=action == "cancel")
    page = page or (1 if over_mcp else None)
    if record.status == "failed" and page in (None, 1):
        raise _as_error(first_page(record) if page else _content(record))
    return state_of(record, page)


def state_of(record: JobRecord, page: int | None) -> JobState:
    """Without a page, all of it."""
    content = _content(record)
    first, later = _pages(record) if page else (content, [])
    if page and page > len(later) + 1:
        raise invalid_argument(f"There is no page {page}.", f"The last is {len(later) + 1}.")
    shown = first if page in (None, 1) else {}
    reading = _how_to_go_on(page, len(later) + 1) if page and later else ""
    return JobState(
        status=record.status,
        job_id=record.job_id,
        job_tool=record.tool,
        elapsed_ms=record.elapsed_ms,
        job_outcome=None if record.status == "running" else record.outcome,
        next_step=" ".join(filter(None, [_NEXT_STEPS.get(record.status), reading])),
        page=page if later else None,
        pages=len(later) + 1 if later else None,
        result=shown or None if record.result else None,
        arrived=[] if record.result else shown.get("arrived", []),
        pending=[] if record.result else shown.get("pending", []),
        continued=later[page - 2] if page and page > 1 else [],
    )


def first_page(record: JobRecord) -> dict[str, Any]:
    """A finished call's result or error in its own shape, saying first of all if that is not the whole."""
    first, later = _pages(record)
    notice = {"job_id": record.job_id, "pages": len(later) + 1, "next_step": _how_to_go_on(1, len(later) + 1)}
    return {"shortened": notice} | first if later else first


def _as_error(result: dict[str, Any]) -> CrosscheckError:
    error = CrosscheckError(
        ErrorCode(result["error_code"]), result["error"], result["operator_hint"], transient=result["transient"]
    )
    error.details = {name: value for name, value in result.items() if name not in error.as_result("")}
    return error


def _content(record: JobRecord) -> dict[str, Any]:
    return record.result or {"arrived": msgspec.to_builtins(record.arrived), "pending": record.pending}


def _pages(record: JobRecord) -> tuple[dict[str, Any], list[list[Rest]]]:
    return paginate(_content(record), record.page_bytes - _ENVELOPE_BYTES)


def _how_to_go_on(page: int, pages: int) -> str:
    if page == pages:
        return "This is the last page."
    return f"Page {page} of {pages}: do not take it for the whole. Call `job` with this job_id and page={page + 1}."
