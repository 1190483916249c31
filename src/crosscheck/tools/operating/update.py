"""The `update_crosscheck` operation."""

from typing import Annotated, Literal

from crosscheck.engine.arguments import Arg
from crosscheck.engine.operation import operation
from crosscheck.engine.result import Outcome, Result
from crosscheck.engine.run import Run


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


@operation("destroys")
async def update_crosscheck(run: Run, *, apply: Annotated[bool, Arg("Install the update.")] = False) -> Update:
    """Check for a newer crosscheck, at the git URL or checkout that it was installed from."""
    from crosscheck.tools.operating.update_applying import update

    return await update(run.env, apply=apply)
