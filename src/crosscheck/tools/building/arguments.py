"""The arguments that `orchestrate` and `create` share."""

from typing import Annotated

from crosscheck.engine.arguments import Arg, Count

DEFAULT_PARALLEL = 4

CheapMode = Annotated[bool, Arg("Give each subtask to the cheapest model that is up to its difficulty.", "")]
FailFast = Annotated[bool, Arg("Start nothing more once a subtask has failed.", "")]
MaxParallel = Annotated[Count | None, Arg(f"Subtasks at a time. Default: {DEFAULT_PARALLEL}.", "", metavar="N")]
PlanOnly = Annotated[bool, Arg("Plan, say who would do what and at what cost, and stop.", "Plan and price only.")]
Planner = Annotated[str | None, Arg("Who plans and recombines. Default: the strongest panelist.", "", metavar="NAME")]
