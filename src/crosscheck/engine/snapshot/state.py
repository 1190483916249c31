"""What a snapshot is a copy of."""

from msgspec import Struct


class State(Struct, frozen=True, kw_only=True):
    """A state of the repository: the commit `head`, else the index if `staged`, else the working tree."""

    base: str | None = None
    """The commit or tree that a change under review starts from."""
    head: str | None = None
    staged: bool = False
