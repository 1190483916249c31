"""What a lane's own functions are given. A manifest names up to three: `login.check`, `prepare` and `parser`."""

import pkgutil
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from msgspec import Struct

from crosscheck.backends.lanes.account import Account
from crosscheck.settings.environment import Environment
from crosscheck.system.process import Finished


class Check(Struct, frozen=True):
    """For `async def check(Check) -> Account`."""

    env: Environment
    """The user's own."""
    run: Callable[..., Awaitable[Finished]]
    """Runs the program with these arguments, in an empty folder and without API keys."""


class Launch(Struct, kw_only=True):
    """For `def prepare(Launch) -> None`, which changes the first four fields or adds to `leftovers`."""

    args: list[str]
    variables: dict[str, str]
    cwd: Path
    prompt: str
    leftovers: list[Path] = []
    """Folders that the program will make elsewhere, to remove afterwards."""
    env: Environment
    account: Account
    uses_keys: bool
    program: Path
    model: str | None
    effort: str | None
    agent: str | None
    snapshot: Path
    scratch: Path
    private: Path
    """A folder for files that the program needs and its model must not read."""


class Output(Struct, frozen=True):
    """For `def parse(Output) -> Completion`."""

    stdout: str
    stderr: str = ""
    snapshot: Path | None = None


class UnusableError(Exception):
    """Raised by a lane's function, with what is wrong and what to do about it."""


def load(name: str, function: str) -> Callable[..., Any]:
    """The function of that name in a built-in adapter, or the `module:function` that a manifest gives."""
    try:
        loaded: Callable[..., Any] = pkgutil.resolve_name(
            name if ":" in name else f"{__package__}.adapters.{name}:{function}"
        )
    except (ImportError, AttributeError) as error:
        raise UnusableError(f"its manifest names `{name}`, which cannot be imported ({error})") from error
    return loaded
