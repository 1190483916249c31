"""What every operation's result has. The operation declares its own fields, and its Run fills in these."""

from msgspec import Struct, field

from crosscheck.backends.reply import Usage
from crosscheck.engine.canary import Leak
from crosscheck.events import Outcome as Outcome
from crosscheck.store.sessions import SessionTotals


class Result(Struct, frozen=True, kw_only=True):
    """A subclass that does not say `kw_only` has its own fields first, which is the order to read them in."""

    tool: str = ""
    warnings: list[str] = []

    @property
    def outcome(self) -> Outcome:
        """For an exit code: the work could not all be done, or it was done and the answer is no."""
        return "ok"


class ModelResult(Result, frozen=True, kw_only=True):
    """The result of an operation that calls models."""

    usage: Usage = field(default_factory=Usage)
    transcript_path: str | None = None
    session: SessionTotals | None = None
    skipped_unknown_providers: list[str] = []
    blocked_by_allowlist: list[str] = []
    injection_signals: list[str] = []
    """Phrases in untrusted input that look aimed at a model."""
    canary_leaks: list[Leak] = []
