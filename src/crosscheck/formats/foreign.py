"""A finding from another tool, in our words."""

from typing import Literal

from msgspec import Struct


class ForeignFinding(Struct, frozen=True, kw_only=True):
    title: str
    severity: Literal["critical", "high", "medium", "low", "info"] = "medium"
    category: str = "other"
    file: str | None = None
    """With forward slashes; relative to the root that was given to the parser when it lies inside it."""
    line: int | None = None
    quote: str = ""
    explanation: str = ""
    recommendation: str = ""


class Batch(Struct, frozen=True):
    """One reviewer's findings, in the order in which it wrote them."""

    reviewer: str
    findings: list[ForeignFinding]
    failure: str | None = None
    """Set when the file itself says that the tool did not finish, so its silence means nothing."""
    notes: tuple[str, ...] = ()
    """What the reader should know, such as how many entries were not findings and why."""
