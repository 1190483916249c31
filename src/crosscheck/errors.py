"""The one error type. A panelist that fails is data in a result; this is for a call that cannot proceed."""

from enum import StrEnum, auto


class ErrorCode(StrEnum):
    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list[str]) -> str:
        return name

    INVALID_ARGUMENT = auto()
    NOT_FOUND = auto()
    PATH_OUTSIDE_REPO = auto()
    TOO_LARGE = auto()
    GIT_FAILED = auto()
    CONFIG_INVALID = auto()
    STORAGE_FAILED = auto()
    STORAGE_DISABLED = auto()
    NO_PROVIDERS_AVAILABLE = auto()
    ALL_PROVIDERS_BLOCKED = auto()
    CIRCUIT_BREAKER_TRIPPED = auto()
    ALL_PROVIDERS_FAILED = auto()
    INTERNAL = auto()


_KINDS = {
    ErrorCode.CONFIG_INVALID: "config",
    ErrorCode.STORAGE_FAILED: "config",
    ErrorCode.STORAGE_DISABLED: "config",
    ErrorCode.NO_PROVIDERS_AVAILABLE: "config",
    ErrorCode.ALL_PROVIDERS_BLOCKED: "config",
    ErrorCode.CIRCUIT_BREAKER_TRIPPED: "config",
    ErrorCode.ALL_PROVIDERS_FAILED: "logic",
    ErrorCode.INTERNAL: "logic",
}


class CrosscheckError(Exception):
    """Says what went wrong (`message`) and what to do next (`hint`)."""

    def __init__(self, code: ErrorCode, message: str, hint: str, *, transient: bool = False, **details: object) -> None:
        super().__init__(f"{message} {hint}")
        self.code = code
        self.message = message
        self.hint = hint
        self.transient = transient
        self.details = details

    def as_result(self, tool: str) -> dict[str, object]:
        return {
            "tool": tool,
            "error": self.message,
            "error_code": self.code.value,
            "error_kind": _KINDS.get(self.code, "client"),
            "operator_hint": self.hint,
            "transient": self.transient,
            **self.details,
        }


def as_crosscheck_error(raised: Exception) -> CrosscheckError:
    """For the doors, where every failure needs a code."""
    if isinstance(raised, CrosscheckError):
        return raised
    if isinstance(raised, OSError):
        return CrosscheckError(ErrorCode.STORAGE_FAILED, f"{raised}.", "Check the path, its permissions and the disk.")
    return CrosscheckError(
        ErrorCode.INTERNAL,
        f"crosscheck failed unexpectedly: {type(raised).__name__}: {raised}",
        "This is a bug. Set CROSSCHECK_DEBUG=1 to get the traceback, and please report it.",
    )
