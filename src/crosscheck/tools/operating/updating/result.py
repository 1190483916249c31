"""What `update_crosscheck` found and did."""

from typing import Literal

from crosscheck.engine.result import Outcome, Result


class Update(Result, frozen=True):
    status: Literal["up_to_date", "update_available", "local_ahead", "updated", "error"]
    update_available: bool
    current_version: str
    latest_version: str | None
    next_step: str
    restart_required: bool = False
    source: str | None = None
    commands: list[str] = []
    """What would update it, in order."""
    applied: bool | None = None
    """None unless there was an update and `apply` asked for it."""

    @property
    def outcome(self) -> Outcome:
        return "incomplete" if self.status == "error" or self.applied is False else "ok"
