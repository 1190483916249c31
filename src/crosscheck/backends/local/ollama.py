"""What an Ollama server has."""

from typing import Any
from urllib.parse import urlsplit

from msgspec import Struct
from msgspec.structs import replace

from crosscheck.backends.local.product import CANNOT_CHAT, Client, Model
from crosscheck.backends.wire import ollama

WIRE = ollama

_IN_THE_CLOUD = "runs in Ollama's cloud, not locally; to send code there, add it under `endpoints`"


class _Version(Struct):
    version: str


class _Entry(Struct):
    name: str
    digest: str
    size: int = 0
    remote_host: str = ""
    context_length: int = 0


class _Entries(Struct):
    models: list[_Entry] | None


class _Details(Struct):
    capabilities: tuple[str, ...] = ("completion",)
    model_info: dict[str, Any] | None = None


async def survey(client: Client) -> tuple[str | None, list[Model]]:
    version = (await client.ask("/api/version", _Version)).version
    installed = (await client.ask("/api/tags", _Entries)).models or []
    in_use = {entry.name: entry.context_length for entry in (await client.ask("/api/ps", _Entries)).models or []}
    hosted = f".{urlsplit(client.url).hostname}".endswith(".ollama.com")
    # `loaded` is left unset: what an editor keeps in memory for completions should not become the reviewer.
    return version, [
        Model(
            name=entry.name,
            aliases=(entry.name.removesuffix(":latest"),),
            size=entry.size,
            digest=entry.digest,
            window_in_use=in_use.get(entry.name, 0),
            unfit=_IN_THE_CLOUD if hosted or entry.remote_host or entry.name.endswith((":cloud", "-cloud")) else None,
        )
        for entry in installed
    ]


async def inspect(client: Client, model: Model) -> Model:
    details = await client.ask("/api/show", _Details, {"model": model.name})
    info = details.model_info or {}
    window = info.get(f"{info.get('general.architecture')}.context_length")
    return replace(
        model,
        window=window if isinstance(window, int) and window > 0 else None,
        unfit=None if "completion" in details.capabilities else CANNOT_CHAT,
    )
