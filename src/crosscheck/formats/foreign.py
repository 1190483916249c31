"""A finding from another tool, in our words."""

from typing import Annotated

from msgspec import Meta, Struct

from crosscheck.formats.severity import Level


class ForeignFinding(Struct, frozen=True, kw_only=True):
    title: Annotated[str, Meta(pattern=r"\S")]
    severity: Level = "medium"
    category: str = "other"
    file: str | None = None
    """With forward slashes; relative to the root that was given to the parser when it lies inside it."""
    line: Annotated[int, Meta(ge=1)] | None = None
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
