"""Progress on stderr: a live line per request on a terminal, and plain lines anywhere else."""

import asyncio
import shutil
import sys
import time
from typing import TYPE_CHECKING

from crosscheck.engine.wording import duration, printable
from crosscheck.events import Event, Notice, Progress
from crosscheck.render.page import Page, inert

if TYPE_CHECKING:
    from rich.live import Live
    from rich.table import Table

_START_DELAY_SECONDS = 0.1  # requests leave first, and an answer from the cache draws nothing at all
_MAX_ROWS = 12
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_ENDINGS = {"done": ("✓", "green"), "failed": ("✗", "red"), "cancelled": ("–", "dim")}


def describe(progress: Progress) -> str:
    if progress.state == "streaming":
        return f"writing, {progress.characters:,} characters" if progress.characters else "thinking"
    return f"{progress.state}: {progress.detail}" if progress.detail else progress.state


class PlainProgress:
    def __init__(self) -> None:
        self._started: dict[tuple[str, str], float] = {}

    def __call__(self, event: Event) -> None:
        if isinstance(event, Notice):
            self._say(event.text)
            return
        started = self._started.setdefault((event.panelist, event.task), time.monotonic())
        if event.state not in ("waiting", "streaming"):
            elapsed = duration((time.monotonic() - started) * 1000)
            self._say(f"  {event.panelist} · {event.task} · {elapsed} · {describe(event)}")

    def close(self) -> None:
        """Nothing is left on screen to tidy."""

    def _say(self, text: str) -> None:
        print(inert(" ".join(text.splitlines())), file=sys.stderr, flush=True)


class LiveProgress:
    def __init__(self) -> None:
        self._rows: dict[tuple[str, str], tuple[Progress, float, float]] = {}
        self._live: Live | None = None
        self._timer: asyncio.TimerHandle | None = None

    def __call__(self, event: Event) -> None:
        if isinstance(event, Notice):
            page = Page(width=shutil.get_terminal_size().columns, colour=True)
            page.paragraph(event.text, "dim")
            print(page, file=sys.stderr, flush=True)
            return
        key, now = (event.panelist, event.task), time.monotonic()
        self._rows[key] = event, self._rows[key][1] if key in self._rows else now, now
        self._timer = self._timer or asyncio.get_running_loop().call_later(_START_DELAY_SECONDS, self._start)

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        if self._live:
            self._live.stop()
            print(file=sys.stderr)

    def _start(self) -> None:
        from rich.console import Console
        from rich.live import Live

        self._live = Live(console=Console(stderr=True), get_renderable=self._table, refresh_per_second=10)
        self._live.start()

    def _table(self) -> "Table":
        from rich.table import Table
        from rich.text import Text

        table = Table.grid(padding=(0, 1), expand=True)
        for justify in ("left", "left", "left", "right"):
            table.add_column(no_wrap=True, justify=justify)
        table.add_column(no_wrap=True, overflow="ellipsis", ratio=1)
        rows, now = list(self._rows.values()), time.monotonic()
        shown = rows if len(rows) <= _MAX_ROWS else [row for row in rows if row[0].state != "done"][:_MAX_ROWS]
        for progress, started, updated in shown:
            mark, colour = _ENDINGS.get(progress.state, (_SPINNER[int(now * 10) % len(_SPINNER)], "cyan"))
            elapsed = (updated if progress.state in _ENDINGS else now) - started
            table.add_row(
                Text(mark, colour),
                Text(printable(progress.panelist), "bold"),
                Text(f" {progress.task} "),
                Text(duration(elapsed * 1000), "dim"),
                Text(
                    " " + printable(" ".join(describe(progress).split())),
                    "red" if progress.state == "failed" else "dim",
                ),
            )
        if len(shown) < len(rows):
            done = sum(progress.state == "done" for progress, _, _ in rows)
            table.add_row("", "", "", "", Text(f" {done} of {len(rows)} requests done", "dim"))
        return table
