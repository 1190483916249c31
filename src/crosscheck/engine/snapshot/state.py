"""What a snapshot is a copy of."""

from msgspec import Struct


class State(Struct, frozen=True, kw_only=True):
    """A state of the repository: the commit `head`, else the index if `staged`, else the working tree."""

    base: str | None = None
    """The commit or tree that a change under review starts from."""
    head: str | None = None
    staged: bool = False


class File(Struct, frozen=True, gc=False, array_like=True):
    path: str
    mode: str = ""
    blob: str = ""
    """Empty for a working file that git does not know to be unchanged."""
    on_disk: bool = False
    """It is read from the working tree, not from git's objects."""
