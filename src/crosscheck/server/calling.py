"""One tools/call, answered before a host's time limit and within the room that it has."""

import asyncio
import logging
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from crosscheck.engine.jobs import Ending
from crosscheck.engine.operation import Operation
from crosscheck.engine.paging import size
from crosscheck.engine.runtime import Runtime
from crosscheck.engine.surroundings import server_settings
from crosscheck.errors import as_crosscheck_error, invalid_argument
from crosscheck.events import Listener
from crosscheck.render.as_json import compact
from crosscheck.tools.operating.job import first_page, job, state_of

Operations = Mapping[str, Operation[..., Any]]

_log = logging.getLogger(__name__)


async def answer(
    runtime: Runtime, operations: Operations, name: str, arguments: Mapping[str, Any], listen: Listener
) -> Ending:
    async def work(listen: Listener) -> Ending:
        try:
            result = await operations[name].perform(runtime, arguments, listen)
            return Ending(compact(result), result.outcome)
        except Exception as raised:
            return _failed(runtime, name, raised)

    if name == job.name:  # it keeps to the time and the room by itself
        return await work(listen)
    try:
        if name not in operations:
            raise invalid_argument(f"There is no tool called {name[:80]!r}.", f"Use one of {', '.join(operations)}.")
        settings = server_settings(runtime)
        started = runtime.jobs.start(name, settings.max_result_bytes, work)
        try:
            finished = await started.finishes_within(settings.job_wait_seconds, listen)
        except asyncio.CancelledError:
            started.stop()
            raise
        if not finished or started.task.cancelled():
            return Ending(compact(replace(state_of(runtime.jobs.keep(started), 1), tool=name)))
        ending = started.task.result()
        if size(ending.data) <= settings.max_result_bytes:
            return ending
        return replace(ending, data=first_page(runtime.jobs.keep(started)))
    except Exception as raised:
        return _failed(runtime, name[:80], raised)


def _failed(runtime: Runtime, name: str, raised: Exception) -> Ending:
    error = as_crosscheck_error(raised)
    if error is not raised and runtime.env.is_on("CROSSCHECK_DEBUG"):
        _log.exception("%s failed", name)
    return Ending(msgspec.to_builtins(error.as_result(name)), raised=raised)
