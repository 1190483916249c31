"""The `update_crosscheck` operation."""

from typing import Annotated

from crosscheck.engine.arguments import Arg
from crosscheck.engine.operation import operation
from crosscheck.engine.run import Run
from crosscheck.tools.operating.updating.result import Update


@operation("destroys")
async def update_crosscheck(run: Run, *, apply: Annotated[bool, Arg("Install the update.")] = False) -> Update:
    """Check for a newer crosscheck, at the git URL or checkout that it was installed from."""
    from crosscheck.tools.operating.updating.applying import update

    return await update(run.env, apply=apply)
