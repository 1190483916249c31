"""Lets a model ask for more before it answers. Cross-examiners read code this way, and panelists use tools."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from msgspec import Struct

from crosscheck.backends.backend import estimate_tokens
from crosscheck.backends.reply import Reply, in_turn
from crosscheck.engine.prompting import fence

T = TypeVar("T")


class Found(Struct, frozen=True):
    request: str
    result: str


async def ask_with_lookups(
    ask: Callable[[str, int], Awaitable[Reply[T]]],
    serve: Callable[[Reply[T]], Awaitable[Sequence[Found]]],
    *,
    rounds: int,
    room: int,
) -> Reply[T]:
    """The last reply, with what all of them took.

    `ask` is given all that has been found so far, fenced and within `room` tokens, and the number of the round, from 0.
    `serve` carries out the requests in a reply; when there are none, that reply is the answer.
    """
    reply, blocks = await ask("", 0), list[str]()
    for number in range(1, rounds + 1):
        if reply.failure or not (served := await serve(reply)):
            break
        for found in served:
            result = found.result if estimate_tokens(found.result) <= room else "This is too long to show."
            blocks.append(fence("LOOKUP", f"{found.request}\n{result}"))
            room -= estimate_tokens(blocks[-1])
        reply = in_turn(reply, await ask("\n\n".join(["You asked to see more:", *blocks]), number))
    return reply
