"""The arguments that `review` and `merge` share."""

from typing import Annotated

from crosscheck.engine.arguments import Arg, PathText

JudgeName = Annotated[str | None, Arg("Who judges. Default: the strongest panelist.", metavar="NAME")]
SkipJudge = Annotated[bool, Arg("Merge the findings without cross-examining or judging them.")]
RunDir = Annotated[PathText | None, Arg("The run folder. Default: a new one.", metavar="DIR")]
SkipHtml = Annotated[bool, Arg("Do not write the HTML report.")]
