"""The `tool_invoke` event: one line of JSON per call, which never holds an argument's value or a reply."""

import asyncio
import contextlib
import os
import select
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from types import TracebackType
from typing import Self

import msgspec

from crosscheck.clock import elapsed_ms
from crosscheck.engine.redaction import Redactor
from crosscheck.engine.secrets import mask
from crosscheck.errors import CrosscheckError, ErrorCode
from crosscheck.settings.environment import Environment
from crosscheck.settings.model import Redaction

Emitter = Callable[[dict[str, object]], None]

_MAX_MESSAGE = 512
_MAX_KEYS = 64


class RecordingEmitter:
    """Keeps the events, for a test to look at."""

    def __init__(self) -> None:
        self.events: list[dict[str, object]] = []

    def __call__(self, event: dict[str, object]) -> None:
        self.events.append(event)


def configured_emitter(env: Environment, default: str) -> Emitter | None:
    mode, path = (env.get("CROSSCHECK_EVENTS") or default).lower(), env.get("CROSSCHECK_EVENTS_PATH")
    if mode not in ("stderr", "off", "file", "both") or (mode in ("file", "both") and not path):
        raise CrosscheckError(
            ErrorCode.CONFIG_INVALID,
            f"CROSSCHECK_EVENTS={mode[:40]} cannot be used.",
            "Set it to stderr or off, or to file or both together with CROSSCHECK_EVENTS_PATH.",
        )

    def emit(event: dict[str, object]) -> None:
        line = msgspec.json.encode(event) + b"\n"
        if mode != "file":
            with contextlib.suppress(OSError, ValueError):
                _to_stderr(line)
        if mode != "stderr" and path:
            _append(Path(path).expanduser(), line)

    return None if mode == "off" else emit


def _to_stderr(line: bytes) -> None:
    """A host that never reads our stderr would, once the pipe was full, stop the server."""
    if sys.platform == "win32" or select.select([], [2], [], 0)[1]:
        os.write(2, line)


def _append(path: Path, line: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab", buffering=0) as file:  # one write, so that several servers' lines do not mix
        file.write(line)


class Invocation:
    """Wraps one call, and emits its event however it ends."""

    def __init__(self, emitter: Emitter | None, tool: str, argument_names: Iterable[str]) -> None:
        self._emitter = emitter
        self._tool = tool
        self._argument_names = argument_names
        self._at, self._started = datetime.now(UTC), time.monotonic()
        self._envelope: object = {}
        self._ending: dict[str, object] = {"status": "ok"}

    def returned(self, envelope: object) -> None:
        self._envelope = envelope

    def raised(self, error: BaseException) -> None:
        if isinstance(error, CrosscheckError):
            self._envelope, self._ending = error.as_result(self._tool), {"status": "ok", "error_code": error.code.value}
            return
        said = "cancelled" if isinstance(error, asyncio.CancelledError) else f"{type(error).__name__}: {error}"
        self._ending = {"status": "error", "error_message": Redactor(Redaction(), mask).text(said)[:_MAX_MESSAGE]}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        if self._emitter is None:
            return
        if error:
            self.raised(error)
        with contextlib.suppress(Exception):  # a broken sink never fails a call
            self._emitter(self._event())

    def _event(self) -> dict[str, object]:
        envelope = self._envelope
        keys = envelope if isinstance(envelope, Mapping) else getattr(envelope, "__struct_fields__", ())
        return {
            "event": "tool_invoke",
            "id": os.urandom(4).hex(),
            "tool": _names([self._tool])[0],
            "started_at": self._at.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
            "duration_ms": elapsed_ms(self._started),
            **self._ending,
            "args_keys": _names(self._argument_names),
            "result_keys": _names(keys),
            "envelope_bytes": len(msgspec.json.encode(envelope)) if envelope else 0,
        }


def _names(names: Iterable[str]) -> list[str]:
    """A caller can send anything as a name."""
    return [name if name.isascii() and name.isidentifier() and len(name) < 32 else "?" for name in sorted(names)][
        :_MAX_KEYS
    ]
