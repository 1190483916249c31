"""What a call says while it runs. A door turns these into a live display, log lines or MCP notifications."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

CallState = Literal["waiting", "streaming", "retrying", "done", "failed", "cancelled"]
Outcome = Literal["ok", "incomplete", "negative"]
"""How a call that gave a result ended."""


class Notice(Struct, frozen=True):
    text: str


class Progress(Struct, frozen=True):
    """The state of one request to one panelist."""

    panelist: str
    task: str
    state: CallState
    detail: str = ""
    characters: int = 0
    reply: str = ""
    """Once it is done."""


Event = Notice | Progress
Listener = Callable[[Event], None]


def ignore(event: Event) -> None:
    """The listener of a caller that wants no progress."""
