"""A seat on a panel, and the interface that every kind of model sits behind."""

import re
from collections.abc import Callable
from typing import Any, Literal, Protocol

from msgspec import Struct

from crosscheck.backends.prices import Listing, Tokens
from crosscheck.backends.reply import Failure, ModelSource
from crosscheck.settings.model import Effort

EvidenceClass = Literal["source-grounded", "diff-only", "prompt-only"]


def estimate_tokens(text: str) -> int:
    """On the high side for prose and about right for code, without any vendor's tokenizer."""
    return (len(text) if text.isascii() else len(text.encode())) // 3 + 1


class Prompt(Struct, frozen=True):
    system: str
    user: str

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.system) + estimate_tokens(self.user)


class Request(Struct, frozen=True):
    prompt: Prompt
    model: str | None
    max_output_tokens: int
    effort: Effort | None = None
    schema: dict[str, Any] | None = None
    without: frozenset[str] = frozenset()
    """Optional features that the server has turned down, in the backend's own words."""


class Amendment(Struct, frozen=True):
    """A request that the server may accept in place of one that it turned down."""

    request: Request
    note: str


class Completion(Struct, frozen=True):
    """The outcome of one attempt."""

    text: str = ""
    failure: Failure | None = None
    model: str | None = None
    model_source: ModelSource = "unknown"
    tokens: Tokens | None = None
    """None when the model may have done work that was not reported."""
    cost_usd: float | None = None
    """Set when the backend itself knows it."""
    amendment: Amendment | None = None


class Unusable(Struct, frozen=True):
    reason: str
    misconfigured: bool = False
    """The user tried to set it up, rather than just not having it."""


class Backend(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def models(self) -> tuple[str, ...]:
        """The default model, then any others that can take a second seat. Empty when the backend chooses."""

    @property
    def destination(self) -> str:
        """Where a prompt goes, for the user to read before it does."""

    @property
    def identity(self) -> str:
        """Whatever besides the request decides a reply. It becomes part of the cache key and is never stored."""

    @property
    def secrets(self) -> tuple[str, ...]:
        """Its credentials, so that they can be masked wherever they turn up."""

    @property
    def evidence_class(self) -> EvidenceClass: ...

    async def probe(self) -> Unusable | None:
        """Why it cannot be used, or None when it can."""

    def listing(self, model: str | None) -> Listing:
        """The model's window and list prices. Needed before every request, so it must be quick."""

    async def cost(self, model: str | None, tokens: Tokens) -> float | None:
        """What these tokens cost, or None when the price is unknown."""

    async def complete(self, request: Request, on_text: Callable[[int], None]) -> Completion:
        """One attempt, with no retries. Calls `on_text` with the number of characters received so far."""


class Panelist(Struct, frozen=True):
    name: str
    backend: Backend
    model: str | None
    effort: Effort | None = None

    @property
    def voice(self) -> str:
        """Panelists with one voice are the same model, by whatever route, and agree with each other for free."""
        return re.sub(r"[._]", "-", self.model.rpartition("/")[2].lower()) if self.model else self.backend.name
