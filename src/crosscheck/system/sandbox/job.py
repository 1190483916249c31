"""What the sandbox is asked to run, and what comes of it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct

Isolation = Literal["bubblewrap", "seatbelt", "none"]
Limit = Literal["time", "output", "memory", "processes", "scratch"]

MEGABYTE = 2**20


class Limits(Struct, frozen=True, kw_only=True):
    timeout_s: float = 30
    memory_mb: int = 1024
    output_bytes: int = 1_000_000
    scratch_mb: int = 256
    processes: int = 128


class Workspace(Struct, frozen=True, kw_only=True):
    """What the command's own folder starts with."""

    source: Path
    """It gets a copy of this."""
    checkout: Path
    """The folder that the copy stands in for, so that paths which lead there lead into the copy."""
    files: Mapping[str, bytes] = {}
    """Written over the copy."""
    borrowed: Sequence[str] = ()
    """Folders of the checkout that are in the copy too, read-only."""

    @property
    def borrowed_paths(self) -> list[Path]:
        return [self.checkout / name for name in self.borrowed]


class Job(Struct, frozen=True, kw_only=True):
    argv: Sequence[str]
    limits: Limits
    stdin: bytes = b""
    workspace: Workspace | None = None
    """Without one, the folder is empty."""
    env: Mapping[str, str] = {}
    readable: Sequence[Path] = ()
    """Besides the system's programs and libraries."""
    private: Sequence[Path] = ()
    """Out of sight, even if they lie among those."""


class Ran(Struct, frozen=True, kw_only=True):
    isolation: Isolation
    exit_code: int | None = None
    """None if it did not start, or was stopped."""
    stdout: str = ""
    stderr: str = ""
    """Its last 64 kB."""
    exceeded: Limit | None = None
    start_error: str | None = None
    elapsed_ms: int = 0

    @property
    def problem(self) -> str | None:
        """Why there is no exit code."""
        if self.start_error:
            return f"could not start: {self.start_error}"
        return self.exceeded and f"was stopped at its limit on {self.exceeded}"
