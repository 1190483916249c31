"""What crosscheck knows about a kind of local server, and what its module must provide."""

from collections.abc import Mapping
from typing import Protocol, TypeVar

import msgspec
from msgspec import Struct

from crosscheck.backends.wire.format import WireFormat
from crosscheck.system.http import Http

T = TypeVar("T")

PROBE_SECONDS = 3


class Product(Struct, frozen=True, kw_only=True):
    name: str
    """Also the name of its module here, and of its `review.<name>_host` setting."""
    title: str
    port: int
    chat_path: str = "/v1/chat/completions"
    host_variable: str | None = None
    key_variable: str | None = None
    sizes_window: bool = False
    """Each request says how large a window it needs. Other servers fix that when they load the model."""
    to_start: str
    to_add_model: str
    to_widen: str

    @property
    def flag(self) -> str:
        return self.name.replace("_", "-")

    @property
    def host_setting(self) -> str:
        return f"{self.name}_host"


class Model(Struct, frozen=True, kw_only=True):
    name: str
    aliases: tuple[str, ...] = ()
    size: int = 0
    digest: str = ""
    loaded: bool = False
    window: int | None = None
    """The most tokens that the server will hold for it; None when that is decided only as it loads."""
    window_in_use: int = 0
    """Where requests size the window: the size at which it is in memory now."""
    unfit: str | None = None
    """Why it cannot take a seat, as the rest of a sentence that starts with its name."""


CANNOT_CHAT = "is not a chat model"


class Client(Struct, frozen=True):
    """Asks a server about itself. An answer in another shape than the one expected raises ValidationError."""

    http: Http
    url: str
    headers: Mapping[str, str]

    async def ask(self, path: str, shape: type[T], body: object = None) -> T:
        return msgspec.convert(await self.http.fetch(self.url + path, self.headers, body, seconds=PROBE_SECONDS), shape)


class Dialect(Protocol):
    """Satisfied by a module."""

    @property
    def WIRE(self) -> WireFormat: ...  # noqa: N802

    async def survey(self, client: Client) -> tuple[str | None, list[Model]]:
        """The server's version and models. Only this product answers in a way that gets through it."""

    async def inspect(self, client: Client, model: Model) -> Model:
        """Adds what takes a request for each model to find out, without loading it."""
