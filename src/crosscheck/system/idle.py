"""Work that is best done while waiting, for the models or for git."""

import asyncio
import contextlib
import time
from collections.abc import Callable

_LOOK_EVERY_SECONDS = 0.04
_IDLE_CPU_SECONDS = 0.005


def when_idle(work: Callable[[], object], *, at_the_latest: bool = False) -> Callable[[], None]:
    """Starts `work` in a thread once the event loop has little to do. Sooner, it would hold up outgoing requests.

    The function returned calls it off or, `at_the_latest`, does it then.
    """
    loop = asyncio.get_running_loop()
    timer: asyncio.TimerHandle | None

    def quietly() -> None:
        with contextlib.suppress(Exception):  # whoever needs the result does the work again, and sees the error
            work()

    def look(cpu_before: float) -> None:
        nonlocal timer
        if time.thread_time() - cpu_before < _IDLE_CPU_SECONDS:
            timer = None
            with contextlib.suppress(RuntimeError):  # the loop is being shut down
                loop.run_in_executor(None, quietly)
        else:
            timer = loop.call_later(_LOOK_EVERY_SECONDS, look, time.thread_time())

    def finish() -> None:
        if timer:
            timer.cancel()
            if at_the_latest:
                quietly()

    timer = loop.call_later(_LOOK_EVERY_SECONDS, look, time.thread_time())
    return finish
