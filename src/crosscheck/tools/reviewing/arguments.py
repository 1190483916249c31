"""The arguments that `review` and `merge` share."""

from typing import TYPE_CHECKING, Annotated

from crosscheck.engine.arguments import Arg, PathText
from crosscheck.engine.run import Run
from crosscheck.errors import invalid_argument

if TYPE_CHECKING:
    from crosscheck.engine.shell import Shell

JudgeName = Annotated[str | None, Arg("Who judges. Default: the strongest panelist.", metavar="NAME")]
SkipJudge = Annotated[bool, Arg("Merge the findings without cross-examining or judging them.")]
RunDir = Annotated[PathText | None, Arg("The run folder. Default: a new one.", metavar="DIR")]
SkipHtml = Annotated[bool, Arg("Do not write the HTML report.")]
Prove = Annotated[
    bool,
    Arg(
        "Try to reproduce each serious finding, with a script that a model writes and the sandbox runs.",
        "Try to reproduce findings in the sandbox.",
    ),
]


async def shell_for_proofs(run: Run, *, has_code: bool) -> "Shell":
    """The user's own argument is their consent. One from a host's model, or from a fixture's file, is not."""
    from crosscheck.engine.shell import open_shell, require_shell

    if not has_code:
        raise invalid_argument("--prove runs a repository's code, and this review is of none.", "Leave it out.")
    return await (require_shell(run) if run.runtime.door == "mcp" or run.parent else open_shell(run))
