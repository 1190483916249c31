"""Reads a worker's request for more nodes out of its reply."""

import re

import msgspec
from msgspec import Struct

from crosscheck.tools.building.orchestrating.graph import Node, Subtask

# A closed block, or one that was never closed, or a stray tag that could open one once its inside is gone.
_BLOCK = re.compile(r'(?is)<signals>(?:((?:(?!<signals>).)*?)</signals>|(\s*\{\s*"add_nodes".*)|)')
_REMOVED = "[signal removed]"  # in place of nothing, which could join the text around it into a new block
_MAX_REQUESTS = 64
_EXCERPT_CHARACTERS = 200


class Rejected(Struct, frozen=True):
    source_node: str
    signal: str
    reason: str


class _Signal(Struct, frozen=True):
    add_nodes: list[msgspec.Raw]


def without_signals(reply: str) -> str:
    return _BLOCK.sub(lambda block: "" if block.end() == len(reply) else _REMOVED, reply).rstrip()


def read_signals(source: str, reply: str, shown: str) -> list[Node | Rejected]:
    """Only a block that ends the reply is the worker's own, and only if it was not in what the worker was `shown`."""
    blocks = list(_BLOCK.finditer(reply))
    if not blocks:
        return []
    signal = (blocks[-1][1] or blocks[-1][2] or "").strip()
    if blocks[-1].end() < len(reply):
        return [rejection(source, signal, "it does not end the reply")]
    try:
        requests = msgspec.json.decode(signal, type=_Signal).add_nodes
    except (msgspec.DecodeError, RecursionError) as error:
        return [rejection(source, signal, f"it is not valid: {error}")]
    if len(requests) > _MAX_REQUESTS:
        return [rejection(source, signal, f"it asks for more than {_MAX_REQUESTS} nodes")]
    quotable = _letters(shown) if "add_nodes" in shown else ""
    return [_read_request(source, bytes(each).decode(), quotable) for each in requests]


def rejection(source: str, signal: str, reason: str) -> Rejected:
    return Rejected(source, signal[:_EXCERPT_CHARACTERS], reason)


def _read_request(source: str, request: str, quotable: str) -> Node | Rejected:
    try:
        node = msgspec.json.decode(request, type=Subtask).as_node()
    except msgspec.DecodeError as error:
        return rejection(source, request, f"it is not valid: {error}")
    if quotable and _letters(node.task) in quotable:
        return rejection(source, request, "it is quoted from the input")
    return node


def _letters(text: str) -> str:
    """What stays the same when a model lays out again, or escapes in another way, what it copies."""
    spelt_out = re.sub(r"\\u([0-9a-fA-F]{4})", lambda escape: chr(int(escape[1], 16)), text)
    return re.sub(r"\\[bfnrt]|\W", "", spelt_out.casefold())
