"""Passes a call's events on as progress notifications."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from mcp.server import ServerRequestContext

from crosscheck.events import Event, Listener, Notice, ignore
from crosscheck.render.progress import describe


@asynccontextmanager
async def relayed_progress(context: ServerRequestContext[Any]) -> AsyncIterator[Listener]:
    """The notifications are all sent before the block ends, since none may follow the response."""
    sending: list[asyncio.Task[None]] = []

    def relay(event: Event) -> None:
        if isinstance(event, Notice) or event.state != "streaming":
            message = event.text if isinstance(event, Notice) else f"{event.panelist} ({event.task}): {describe(event)}"
            sending.append(asyncio.create_task(context.session.report_progress(len(sending) + 1, message=message)))

    try:
        yield ignore if (context.meta or {}).get("progress_token") is None else relay
    finally:
        await asyncio.gather(*sending, return_exceptions=True)
