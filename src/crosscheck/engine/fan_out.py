"""Runs jobs at once, so that the whole takes as long as the slowest one that is needed."""

import asyncio
from collections.abc import Callable, Collection, Coroutine, Iterable
from typing import Any, TypeVar

T = TypeVar("T")
U = TypeVar("U")


async def together(jobs: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Results in the jobs' order. If one raises, the others are stopped first and its error is not wrapped."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        return await asyncio.gather(*map(asyncio.shield, tasks))
    finally:
        await stop_all(tasks)


async def both(first: Coroutine[Any, Any, T], second: Coroutine[Any, Any, U]) -> tuple[T, U]:
    """`together`, for two results of different types."""
    results: list[Any] = await together([first, second])
    return results[0], results[1]


async def until_quorum(
    jobs: Iterable[Coroutine[Any, Any, T]], quorum: int | None, counts: Callable[[T], bool]
) -> list[T | None]:
    """Like `together`, but once `quorum` results count, the rest are cancelled and come back as None."""
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        pending, answered = set(tasks), 0
        while pending and (quorum is None or answered < quorum):
            done, pending = await asyncio.wait(pending, return_when=asyncio.FIRST_COMPLETED)
            answered += sum(counts(task.result()) for task in done)
    finally:
        await stop_all(tasks)
    return [None if task.cancelled() else task.result() for task in tasks]


async def stop_all(tasks: "Collection[asyncio.Task[T]]") -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
