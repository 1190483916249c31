"""How every call ends: its result gets the shared fields, a tripped breaker becomes an error, and it is recorded."""

import sqlite3
from collections.abc import Awaitable, Mapping
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from crosscheck.engine.result import ModelResult, Result
from crosscheck.engine.run import Run
from crosscheck.errors import CrosscheckError, ErrorCode, as_crosscheck_error
from crosscheck.store.database import unusable
from crosscheck.store.sessions import ToolCall

R = TypeVar("R", bound=Result)


def stamped(run: Run, result: R) -> R:
    """An operation calls this itself only if it saves its result. It then also answers for what a breaker refused."""
    shared = _model_fields(run) if isinstance(result, ModelResult) else {}
    return replace(result, tool=run.tool, warnings=run.warnings, **shared)


async def concluded(run: Run, arguments: Mapping[str, Any], work: Awaitable[R]) -> R:
    try:
        result = await work
        if not result.tool:
            result = stamped(run, result)
            if run.tripped:
                raise _with_work(run.tripped, msgspec.to_builtins(result))
    except (CrosscheckError, sqlite3.Error, OSError) as raised:
        error = _explained(run, raised if isinstance(raised, CrosscheckError) else _storage_error(run, raised))
        _record(run, arguments, error.as_result(run.tool), error.code.value)
        raise error from error.__cause__
    except BaseException as stopped:
        _record(run, arguments, None, ErrorCode.INTERNAL.value if isinstance(stopped, Exception) else "CANCELLED")
        raise
    _record(run, arguments, result, None)
    if isinstance(result, ModelResult) and result.transcript_path and not run.transcript_path:
        return replace(result, transcript_path=None)  # it could not be written
    return result


def _model_fields(run: Run) -> dict[str, Any]:
    return {
        "usage": run.usage,
        "transcript_path": run.transcript_path,
        "session": run.session_totals,
        "skipped_unknown_providers": run.skipped,
        "blocked_by_allowlist": run.blocked,
        "injection_signals": run.canary.signals,
        "canary_leaks": run.canary.leaks,
    }


def _storage_error(run: Run, cause: Exception) -> CrosscheckError:
    is_database = isinstance(cause, sqlite3.Error)
    error = unusable(run.storage.database_path, cause) if is_database else as_crosscheck_error(cause)
    error.__cause__ = cause
    return error


def _explained(run: Run, error: CrosscheckError) -> CrosscheckError:
    """Whatever failed after a breaker refused a request, the breaker is the cause."""
    error = _with_work(run.tripped, error.details) if run.tripped else error
    if error.code is ErrorCode.CIRCUIT_BREAKER_TRIPPED:
        error.details["session_id"] = run.session_id
    if run.has_asked:
        paid_for = {name: value for name, value in _model_fields(run).items() if value}
        error.details |= msgspec.to_builtins(paid_for)
    return error


def _with_work(error: CrosscheckError, work: Mapping[str, object]) -> CrosscheckError:
    taken = error.as_result("")
    error.details |= {name: value for name, value in work.items() if name not in taken}
    return error


def _record(run: Run, arguments: Mapping[str, Any], result: object, error_code: str | None) -> None:
    if run.parent is None and run.has_asked and run.transcript:
        call = ToolCall(
            run_id=run.id,
            session_id=run.session_id,
            tool=run.tool,
            at=run.started_at,
            wall_ms=run.usage.wall_ms,
            error_code=error_code,
        )
        run.transcript.save(call, arguments, result)
