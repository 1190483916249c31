"""What the tools that look back share."""

import sqlite3
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

from msgspec import Meta

from crosscheck.engine.arguments import Arg
from crosscheck.engine.run import Run
from crosscheck.store.database import reporting_failure

Session = Annotated[str, Arg("The session.", "", positional=True)]
Days = Annotated[float, Meta(gt=0, le=36_500)]


@asynccontextmanager
async def records(run: Run) -> AsyncIterator[sqlite3.Connection]:
    database = await run.storage.required_database()
    with reporting_failure(database):
        yield database
