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
    TOO_FEW_PROVIDERS = auto()
    CONFIG_PIN_DRIFT_BLOCKED = auto()
    AUDIT_NO_AUDITOR = auto()
    SHELL_DISABLED = auto()
    PLANNER_FAILED = auto()
    DAG_INVALID = auto()
    FETCH_EGRESS_BYTES_EXCEEDED = auto()
    FETCH_EGRESS_HOSTS_EXCEEDED = auto()
    INTERNAL = auto()


_CURED_BY_CONFIGURATION = (
    ErrorCode.CONFIG_INVALID,
    ErrorCode.CONFIG_PIN_DRIFT_BLOCKED,
    ErrorCode.STORAGE_FAILED,
    ErrorCode.STORAGE_DISABLED,
    ErrorCode.NO_PROVIDERS_AVAILABLE,
    ErrorCode.TOO_FEW_PROVIDERS,
    ErrorCode.ALL_PROVIDERS_BLOCKED,
    ErrorCode.AUDIT_NO_AUDITOR,
    ErrorCode.CIRCUIT_BREAKER_TRIPPED,
    ErrorCode.SHELL_DISABLED,
    ErrorCode.FETCH_EGRESS_BYTES_EXCEEDED,
    ErrorCode.FETCH_EGRESS_HOSTS_EXCEEDED,
)
_NOBODYS_MISTAKE = (ErrorCode.ALL_PROVIDERS_FAILED, ErrorCode.PLANNER_FAILED, ErrorCode.INTERNAL)
_KINDS = dict.fromkeys(_CURED_BY_CONFIGURATION, "config") | dict.fromkeys(_NOBODYS_MISTAKE, "logic")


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


def invalid_argument(message: str, hint: str) -> CrosscheckError:
    return CrosscheckError(ErrorCode.INVALID_ARGUMENT, message, hint)


def not_found(message: str, hint: str) -> CrosscheckError:
    return CrosscheckError(ErrorCode.NOT_FOUND, message, hint)


def too_large(message: str, hint: str) -> CrosscheckError:
    return CrosscheckError(ErrorCode.TOO_LARGE, message, hint)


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
