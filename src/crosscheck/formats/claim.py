"""A finding as its reviewer states it, whether that is a model or another tool."""

from msgspec import Struct

from crosscheck.formats.severity import Severity

MAX_CLAIMS_PER_REPLY = 200


class Claim(Struct, frozen=True, kw_only=True):
    title: str
    severity: Severity
    category: str = "other"
    file: str | None = None
    line: int | None = None
    quote: str = ""
    explanation: str = ""
    recommendation: str = ""


class Batch(Struct, frozen=True):
    """One reviewer's findings, in the order in which it wrote them."""

    reviewer: str
    findings: list[Claim]
    failure: str | None = None
    """Set when the file itself says that the tool did not finish, so its silence means nothing."""
    notes: tuple[str, ...] = ()
    """What the reader should know, such as how many entries were not findings and why."""
