"""How an operation describes its arguments, and the arguments that all model-calling operations share."""

import re
from typing import Annotated, TypedDict

from msgspec import Meta, Struct

from crosscheck.errors import invalid_argument
from crosscheck.settings.model import Effort, Names

MAX_TEXT_CHARACTERS = 4_000_000

_SECONDS_PER_UNIT = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


class Arg(Struct, frozen=True):
    """Goes in an argument's `Annotated`. The fields after `listed` shape the command line."""

    help: str
    brief: str | None = None
    """For a host, in place of `help`. Empty when the name says it all."""
    listed: bool = True
    """When false, a host is not told of it, though it is accepted."""
    metavar: str | None = None
    flag: str | None = None
    positional: bool = False
    stdin: bool = False
    """`-` reads the value from standard input."""
    commas: bool = False
    """A list that can also be written `a,b`."""


Count = Annotated[int, Meta(ge=1)]
PathText = Annotated[str, Meta(pattern=r"^[^\x00]+\Z", max_length=4096)]
Text = Annotated[str, Meta(pattern=r"\S")]
Share = Annotated[float, Meta(ge=0, le=1)]
Repo = Annotated[
    PathText | None, Arg("The repository's path. Default: the current folder.", "Absolute path.", metavar="DIR")
]
SessionId = Annotated[str | None, Arg("Groups calls, for their totals, limits and memory.", "", metavar="ID")]
Quorum = Annotated[
    Count | None,
    Arg("Finish once this many have answered, and cancel the rest.", "Finish once this many answered.", metavar="N"),
]
Context = Annotated[
    str | None,
    Arg("Material to consider: code, a diff, a design.", "Background material.", metavar="TEXT|-", stdin=True),
]
Moderator = Annotated[str | None, Arg("Who sums up. Default: the strongest panelist.", "Who sums up.", metavar="NAME")]
UntrustedInput = Annotated[
    bool, Arg("The material is someone else's: watch for attempts to steer the models.", "Watch for prompt injection.")
]


class ModelArgs(TypedDict, total=False):
    """An operation that calls models takes these as `**_: Unpack[ModelArgs]`; its Run applies them."""

    repo: Repo
    effort: Annotated[Effort | None, Arg("Reasoning effort. Default: each model's own.", "")]
    timeout: Annotated[
        str | None, Arg("Time limit per model, such as `90s` or `10m`. Default: 15m.", listed=False, metavar="TIME")
    ]
    retries: Annotated[
        Annotated[int, Meta(ge=0, le=10)] | None,
        Arg("Further tries after a passing failure. Default: 2.", listed=False, metavar="N"),
    ]
    max_cost_usd: Annotated[
        Annotated[float, Meta(gt=0)] | None,
        Arg("Cost limit of this call. Default: 5.", "", metavar="USD", flag="--max-cost"),
    ]
    fresh: Annotated[bool, Arg("Ask again, even if the cache holds an answer.", "Skip the cache.")]
    session_id: SessionId


class PanelArgs(ModelArgs, total=False):
    """The same, for an operation that seats a panel."""

    providers: Annotated[
        Names | None,
        Arg(
            "Who to ask, each as `name` or `name:model`. Default: whoever is detected.",
            "name or name:model",
            metavar="A,B:MODEL",
            commas=True,
        ),
    ]
    all: Annotated[bool, Arg("Ask everyone usable, local servers and overlapping routes included.", listed=False)]
    exclude: Annotated[list[str] | None, Arg("Providers to leave out.", listed=False, metavar="A,B", commas=True)]


def parse_duration(text: str) -> float:
    """In seconds. A bare number is milliseconds."""
    match = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?(ms|s|m|h)?", text.strip().lower())
    if not match or not float(match[1]):
        raise invalid_argument(f"The timeout {text!r} is not a length of time.", "Write it as 90s, 10m or 1h.")
    if match[2] is None and float(match[1]) < 1000:
        raise invalid_argument(
            f"The timeout {text} is ambiguous: a bare number is milliseconds.", f"Write {match[1]}s or {match[1]}ms."
        )
    return float(match[1]) * _SECONDS_PER_UNIT[match[2] or "ms"]


def check_session_id(session_id: str | None) -> str | None:
    if session_id is not None and not re.fullmatch(r"[A-Za-z0-9._-]{1,64}", session_id):
        raise invalid_argument(
            f"The session_id {session_id[:80]!r} is not valid.",
            "Use 1 to 64 letters, digits, dots, dashes or underscores.",
        )
    return session_id
