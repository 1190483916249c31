"""What a llama.cpp server has: one model, or several when it runs as a router."""

from typing import Literal
from urllib.parse import quote

from msgspec import Struct, field
from msgspec.structs import replace

from crosscheck.backends.local.product import CANNOT_CHAT, Client, Model
from crosscheck.backends.wire import openai

WIRE = openai

_NOT_FOR_CHAT = {"--embedding", "--embeddings", "--rerank", "--reranking"}


class _Slot(Struct):
    n_ctx: int


class _Properties(Struct):
    default_generation_settings: _Slot
    build_info: str | None = None


class _Status(Struct):
    value: str = "loaded"
    args: list[str] = []


class _Meta(Struct):
    size: int = 0


class _Entry(Struct):
    id: str
    owned_by: Literal["llamacpp"]
    aliases: list[str] = []
    status: _Status = field(default_factory=_Status)
    meta: _Meta | None = None


class _Entries(Struct):
    data: list[_Entry]


async def survey(client: Client) -> tuple[str | None, list[Model]]:
    properties = await client.ask("/props", _Properties)
    return properties.build_info, [
        Model(
            name=entry.id,
            aliases=tuple(entry.aliases),
            size=entry.meta.size if entry.meta else 0,
            loaded=entry.status.value == "loaded",
            unfit=CANNOT_CHAT if _NOT_FOR_CHAT & set(entry.status.args) else None,
        )
        for entry in (await client.ask("/v1/models", _Entries)).data
    ]


async def inspect(client: Client, model: Model) -> Model:
    if not model.loaded:  # asking would make a router load it
        return model
    properties = await client.ask(f"/props?model={quote(model.name, '')}", _Properties)
    # This is one slot's share, which is less than --ctx-size when the slots divide it.
    return replace(model, window=properties.default_generation_settings.n_ctx or None)
