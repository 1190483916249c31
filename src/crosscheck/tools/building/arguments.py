"""The arguments that these operations share."""

from typing import Annotated

from msgspec import Meta

from crosscheck.engine.arguments import Arg, Count, PanelArgs, PathText, Share, Text, UntrustedInput
from crosscheck.tools.checking.auditing.grading import PASS_MARK, Rubric

DEFAULT_PARALLEL = 4

CheapMode = Annotated[bool, Arg("Give each subtask to the cheapest model that is up to its difficulty.", "")]
FailFast = Annotated[bool, Arg("Start nothing more once a subtask has failed.", "")]
MaxParallel = Annotated[Count | None, Arg(f"Subtasks at a time. Default: {DEFAULT_PARALLEL}.", "", metavar="N")]
PlanOnly = Annotated[bool, Arg("Plan, say who would do what and at what cost, and stop.", "Plan and price only.")]
Planner = Annotated[str | None, Arg("Who plans and recombines. Default: the strongest panelist.", "", metavar="NAME")]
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
