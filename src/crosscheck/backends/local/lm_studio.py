"""What an LM Studio server has. Written from the documentation of its v1 REST API, and never run against it."""

from collections.abc import Iterator

from msgspec import Struct

from crosscheck.backends.local.product import CANNOT_CHAT, Client, Model
from crosscheck.backends.wire import openai

WIRE = openai


class _Config(Struct):
    context_length: int | None = None


class _Instance(Struct):
    id: str
    config: _Config


class _Entry(Struct):
    type: str
    key: str
    loaded_instances: list[_Instance]
    size_bytes: int = 0


class _Entries(Struct):
    models: list[_Entry]


async def survey(client: Client) -> tuple[str | None, list[Model]]:
    entries = (await client.ask("/api/v1/models", _Entries)).models
    return None, [model for entry in entries for model in _models(entry)]


async def inspect(client: Client, model: Model) -> Model:
    return model


def _models(entry: _Entry) -> Iterator[Model]:
    """The window is that of a loaded instance, which is often a small part of what the model allows."""
    unfit = None if entry.type == "llm" else CANNOT_CHAT
    for instance in entry.loaded_instances:
        yield Model(
            name=instance.id,
            aliases=(entry.key,),
            size=entry.size_bytes,
            loaded=True,
            window=instance.config.context_length,
            unfit=unfit,
        )
    if not entry.loaded_instances:
        yield Model(name=entry.key, size=entry.size_bytes, unfit=unfit)
