"""Puts outcomes that a check has decided on the scoreboard."""

import hashlib
import time

import msgspec

from crosscheck.backends.panelist import Panelist
from crosscheck.engine.run import Run
from crosscheck.store.database import tolerating_failure
from crosscheck.store.scoreboard import record_outcome


async def record(run: Run, task: object, panelist: Panelist, *, won: bool) -> None:
    """Doing the same task again replaces the outcome, so repeating an easy one earns nothing."""
    about = f"{run.tool} {hashlib.sha256(msgspec.json.encode(task)).hexdigest()[:24]} {panelist.name}"
    if database := await run.storage.database():
        with tolerating_failure(run.warn):
            record_outcome(database, about, [panelist.name], won, time.time())
