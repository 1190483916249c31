"""The interface that every kind of model sits behind: an API, a local server or an agent CLI."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, Protocol

from msgspec import Struct

from crosscheck.backends.prices import Listing, Tokens
from crosscheck.backends.reply import Failure, ModelSource
from crosscheck.settings.model import Effort

EvidenceClass = Literal["source-grounded", "diff-only", "prompt-only"]
"""Reads the snapshot; takes no prompt and reviews the change by itself; sees only the prompt."""

Joins = Literal["detected", "last-resort", "all", "named"]
"""When it is on a panel unasked: whenever usable; only if nothing else is; only under `--all`; never."""


def estimate_tokens(text: str) -> int:
    """On the high side for prose and about right for code, without any vendor's tokenizer."""
    return (len(text) if text.isascii() else len(text.encode())) // 3 + 1


class Traits(Struct, frozen=True, kw_only=True):
    """The facts about a backend that the engine acts on, so that it never needs to know a name."""

    kind: Literal["api", "cli", "local"] = "api"
    evidence_class: EvidenceClass = "prompt-only"
    joins: Joins = "detected"
    read_only: bool = True
    """False when nothing dependable keeps it from writing or running things."""
    vendor: str | None = None
    """The API provider whose models it uses. That API is left off a detected panel while this is logged in."""
    is_linter: bool = False
    """It checks rules and is no model, so it adds findings to a panel but stands in for nobody on it."""
    reviews: tuple[str, ...] = ("*",)
    """Patterns for the files that a diff-only lane looks at."""
    is_host: bool = False
    """crosscheck was started from inside this very CLI."""
    max_concurrency: int = 8
    timeout_s: float | None = None
    """Its own time limit, unless the caller gives one."""

    @property
    def takes_prompt(self) -> bool:
        return self.evidence_class != "diff-only"


class Probe(Struct, frozen=True, kw_only=True):
    problem: str | None = None
    """Why it cannot be used and what to do about it, or None when it can."""
    misconfigured: bool = False
    """The user has it or tried to set it up, so the problem is worth telling them unasked."""
    logged_in: bool | None = None
    """For a CLI. One that is usable without being logged in to the user's own account runs only when named."""
    version: str | None = None
    path: str | None = None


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


class Workspace(Protocol):
    """Throwaway copies of the code, without secrets or agent configuration. Each is made on first use, once."""

    async def folder(self) -> Path:
        """The reviewed state as plain files; an empty folder outside a repository."""

    async def change_repository(self) -> Path:
        """A git repository whose HEAD is the base and whose index and working tree are the reviewed state."""

    async def digest(self) -> str:
        """Changes whenever the content of either copy would."""

    def to_repository_paths(self, text: str) -> str:
        """The text with every path into a copy made relative to the repository's root."""


class Context(Struct, frozen=True):
    """What a backend may use during one attempt."""

    on_text: Callable[[int], None]
    """Takes the number of characters received so far."""
    workspace: Workspace
    log_folder: Path | None = None
    """Where this attempt's raw streams belong. It does not exist yet."""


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
    warnings: tuple[str, ...] = ()
    exit_code: int | None = None


class Backend(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def traits(self) -> Traits: ...

    @property
    def models(self) -> tuple[str, ...]:
        """Once probed: the default model, then any that can take a second seat. Empty when the backend chooses."""

    @property
    def destination(self) -> str:
        """Where a prompt goes, for the user to read before it does."""

    @property
    def identity(self) -> str:
        """Whatever besides the request decides a reply. It becomes part of the cache key and is never stored."""

    @property
    def secrets(self) -> tuple[str, ...]:
        """Its credentials, so that they can be masked wherever they turn up."""

    async def probe(self, model: str | None = None, *, thorough: bool = False) -> Probe:
        """Whether it can be used, with this model or its default. Always called before a request.

        Every review probes the CLIs, so it must be quick. `thorough` skips any cache and finds the version too.
        """

    def listing(self, model: str | None) -> Listing:
        """The model's window and list prices. Needed before every request, so it must be quick."""

    async def cost(self, model: str | None, tokens: Tokens) -> float | None:
        """What these tokens cost, or None when the price is unknown."""

    async def complete(self, request: Request, context: Context) -> Completion:
        """One attempt, with no retries and no time limit of its own: it is cancelled when time is up."""
