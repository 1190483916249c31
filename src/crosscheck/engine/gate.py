"""Bounds the requests in flight to one provider, and backs off when it says there are too many."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class Gate:
    def __init__(self, ceiling: int) -> None:
        self.ceiling = ceiling
        self._width = ceiling
        self._inside = 0
        self._changed = asyncio.Event()

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        while self._inside >= self._width:
            await self._changed.wait()
        self._inside += 1
        try:
            yield
        finally:
            self._inside -= 1
            self._changed.set()
            self._changed = asyncio.Event()

    def narrow(self) -> None:
        self._width = max(self._width // 2, 1)

    def widen(self) -> None:
        self._width = min(self._width + 1, self.ceiling)
