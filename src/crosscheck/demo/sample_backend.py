"""Stands in for a model with the bundled sample replies. Everything else in the demo is the real pipeline."""

import asyncio
import json
import re
import tomllib
from pathlib import Path
from typing import Any

from crosscheck.backends.backend import Completion, Context, Probe, Request, Traits
from crosscheck.backends.prices import Listing, Tokens

_STEPS = 5
_NOTE = (
    "No model was asked: the replies are bundled, model-written samples. Checking, merging and ranking them was real. "
    "With a key or a logged-in CLI, `crosscheck demo --live` asks real models."
)


def sample_backends(pause_s: float) -> list["SampleBackend"]:
    samples = tomllib.loads(Path(__file__).with_name("samples.toml").read_text(encoding="utf-8"))
    return [SampleBackend(name, samples, pause_s * (1 + n / 2)) for n, name in enumerate(samples["reviews"])]


class SampleBackend:
    destination = "bundled sample"
    identity = "sample"
    models: tuple[str, ...] = ()
    secrets: tuple[str, ...] = ()
    traits = Traits()

    def __init__(self, name: str, samples: dict[str, Any], pause_s: float) -> None:
        self.name = name
        self._samples = samples
        self._pause_s = pause_s

    async def probe(self, model: str | None = None, *, thorough: bool = False) -> Probe:
        return Probe()

    def listing(self, model: str | None) -> Listing:
        return Listing(usd_per_mtok=(0, 0))

    async def cost(self, model: str | None, tokens: Tokens) -> float:
        return 0.0

    async def complete(self, request: Request, context: Context) -> Completion:
        text = json.dumps(self._reply(request))
        for step in range(_STEPS):
            context.on_text(len(text) * step // _STEPS)
            await asyncio.sleep(self._pause_s / _STEPS)
        return Completion(text=text, warnings=(_NOTE,))

    def _reply(self, request: Request) -> dict[str, Any]:
        wanted = (request.schema or {})["properties"]
        if "findings" in wanted:
            return {
                "able_to_review": True,
                "summary": "A sample reply.",
                "findings": self._samples["reviews"][self.name],
            }
        titles = re.findall(r"<<<BEGIN (?:FINDING|REPORT) (F\d+)\S* \w+>>>\ntitle: (.*)", request.prompt.user)

        def ids(about: str) -> list[str]:
            return list(dict.fromkeys(id_ for id_, title in titles if about in title))

        if "answers" in wanted:
            return {
                "answers": [said | {"id": id_} for said in self._samples["testimony"] for id_ in ids(said["about"])]
            }
        ruling = self._samples["ruling"]
        return {
            "rejected": [{"id": id_} for about in ruling["rejected"] for id_ in ids(about)],
            "fix_order": [id_ for about in ruling["fix_order"] for id_ in ids(about)],
            "summary": ruling["summary"],
        }
