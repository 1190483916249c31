"""What a wire format provides, and the state that its events are gathered into."""

from collections.abc import Mapping
from typing import Any, Protocol

from msgspec import Struct

from crosscheck.backends.backend import Request
from crosscheck.backends.prices import Tokens
from crosscheck.backends.reply import FailureKind
from crosscheck.backends.vendors import Vendor

_IMPLAUSIBLE_TOKENS = 10**9


class Received(Struct):
    """Everything that a response has said so far."""

    text: list[str] = []
    characters: int = 0
    model: str | None = None
    ending: str | None = None
    """The vendor's own finish reason."""
    refusal: str = ""
    error: Any = None
    usage: dict[str, Any] = {}

    def add_text(self, text: object) -> None:
        """More text takes back an ending: the reply is whole only if another one follows."""
        if not isinstance(text, str | None):
            raise TypeError
        if text:
            self.text.append(text)
            self.characters += len(text)
            self.ending = None


class WireFormat(Protocol):
    """Satisfied by a module."""

    @property
    def ENDINGS(self) -> Mapping[str, FailureKind | None]:  # noqa: N802
        """Finish reasons: None for a whole answer. One that is not listed is a failure."""

    def headers(self, key: str | None) -> dict[str, str]: ...

    def body(self, vendor: Vendor, request: Request) -> dict[str, Any]: ...

    def read(self, event: Any, received: Received) -> None: ...

    def tokens(self, usage: dict[str, Any]) -> Tokens: ...


def count(usage: Mapping[str, Any] | None, key: str) -> int:
    """A token count, where vendors write null or nothing for zero."""
    tokens = int((usage or {}).get(key) or 0)
    if tokens > _IMPLAUSIBLE_TOKENS:
        raise ValueError(key)
    return max(tokens, 0)
