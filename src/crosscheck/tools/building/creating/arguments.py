"""The arguments of `create` and `create_cheap`."""

from typing import Annotated

from msgspec import Meta

from crosscheck.engine.arguments import Arg, PanelArgs, PathText, Share, Text, UntrustedInput
from crosscheck.tools.building.arguments import FailFast, MaxParallel, Planner, PlanOnly
from crosscheck.tools.checking.auditing.grading import PASS_MARK, Rubric

Instruction = Annotated[Text, Arg("What to make.", "", positional=True, stdin=True)]


class CreateArgs(PanelArgs, total=False):
    documents: Annotated[
        Annotated[list[PathText], Meta(max_length=50)] | None,
        Arg("Files or web pages to work from.", "Paths or URLs.", metavar="PATH|URL"),
    ]
    constraints: Annotated[str | None, Arg("What it must keep to.", "", metavar="TEXT")]
    target_path: Annotated[
        PathText | None, Arg("A file in the repository to write it to.", "Written only on success.", metavar="FILE")
    ]
    overwrite: Annotated[bool, Arg("Replace that file. The models see it only if it is in `documents`.", "")]
    dry_run: Annotated[bool, Arg("Do and pay for everything but the writing.", "Build, but do not write.")]
    plan_only: PlanOnly
    moderator: Planner
    fail_fast: FailFast
    max_parallel: MaxParallel
    skip_review: Annotated[bool, Arg("Do not review it.", "")]
    skip_audit: Annotated[bool, Arg("Do not audit it.", "")]
    audit_rubric: Annotated[Rubric | None, Arg("As `rubric` in `audit`.", "")]
    audit_threshold: Annotated[Share | None, Arg(f"The overall score it needs. Default: {PASS_MARK}.", "", metavar="X")]
    untrusted_input: UntrustedInput
