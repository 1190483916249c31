"""Who runs each node. It is settled before any of them starts and never depends on timing, so the cache can answer."""

import zlib
from collections.abc import Sequence

from msgspec.structs import replace

from crosscheck.backends.panelist import Panelist
from crosscheck.engine import tiers
from crosscheck.engine.run import Run
from crosscheck.engine.seating import seat_named
from crosscheck.settings.model import provider_of
from crosscheck.tools.building.orchestrating.graph import Node


class Routing:
    def __init__(self, run: Run, panel: Sequence[Panelist], *, cheap: bool) -> None:
        self._run = run
        self._panel = panel
        self._cheap = cheap
        self._picks: dict[str, Panelist] = {}
        """By pin, or by difficulty in cheap mode."""
        self.of: dict[str, Panelist] = {}
        """By node."""

    async def assign(self, nodes: Sequence[Node]) -> None:
        # A pinned node takes its turn too, so that pinning one that failed moves none of the others.
        for turn, node in enumerate(nodes):
            self.of[node.id] = await self._choose(node, turn)

    async def assign_added(self, node: Node) -> None:
        self.of[node.id] = await self._choose(node, zlib.crc32(node.id.encode()))

    async def _choose(self, node: Node, turn: int) -> Panelist:
        if node.provider:
            name = f"{provider_of(node.provider)}:{node.model}" if node.model else node.provider
            if (key := f"pin {name}") not in self._picks:
                self._picks[key] = replace(await seat_named(self._run, name, self._panel), stand_in=None)
            return self._picks[key]
        if not self._cheap:
            return self._panel[turn % len(self._panel)]
        if node.difficulty not in self._picks:
            self._picks[node.difficulty] = await tiers.cheapest(
                self._run, node.difficulty.tier, self._panel, asked_for=True
            )
        return self._picks[node.difficulty]
