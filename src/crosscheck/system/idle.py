"""Work that is best done while the models are thinking."""

import asyncio
import contextlib
from collections.abc import Callable

DELAY_SECONDS = 0.1
"""Long enough for a panel's requests to leave before anything competes with them for the interpreter."""


def when_idle(work: Callable[[], object], *, at_the_latest: bool = False) -> Callable[[], None]:
    """Starts `work` in a thread soon. The function returned calls it off or, `at_the_latest`, does it then."""
    loop = asyncio.get_running_loop()
    started = False

    def quietly() -> None:
        with contextlib.suppress(Exception):  # whoever needs the result does the work again, and sees the error
            work()

    def start() -> None:
        nonlocal started
        started = True
        loop.run_in_executor(None, quietly)

    timer = loop.call_later(DELAY_SECONDS, start)

    def finish() -> None:
        timer.cancel()
        if at_the_latest and not started:
            quietly()

    return finish
