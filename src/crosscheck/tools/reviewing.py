"""The `review` operation: it works out the subject and the panel, and hands both to the pipeline."""

from typing import Annotated, Literal, Unpack

from msgspec import Meta

from crosscheck.engine.arguments import Arg, Everyone, Exclude, ModelArgs, Providers, Quorum, invalid_argument
from crosscheck.engine.fan_out import both
from crosscheck.engine.operation import operation
from crosscheck.engine.run import Run
from crosscheck.engine.snapshot import State
from crosscheck.errors import CrosscheckError, ErrorCode
from crosscheck.reviews.brief import Brief
from crosscheck.reviews.change import read_change
from crosscheck.reviews.lineup import Lineup, choose_lineup, reviewers_wish
from crosscheck.reviews.pipeline import Order, Pipeline
from crosscheck.reviews.result import Review
from crosscheck.reviews.run_folder import RunFolder
from crosscheck.reviews.scope import Scope, choose_scope, locate
from crosscheck.reviews.subject import Subject
from crosscheck.system.git import Git

Note = Annotated[str, Meta(max_length=20_000)]
Pattern = Annotated[str, Meta(pattern=r"^[^\x00]+\Z")]


@operation(read_only=True)
async def review(
    run: Run,
    kind: Annotated[Literal["code"], Arg("What to look for.", positional=True)] = "code",
    *,
    scope: Annotated[
        str | None, Arg("uncommitted (the default), staged, base:<ref>, commit:<sha> or ref:<a>..<b>.")
    ] = None,
    uncommitted: Annotated[bool, Arg("Review staged, unstaged and untracked changes.")] = False,
    base: Annotated[str | None, Arg("Review HEAD against its merge base with this ref.", metavar="REF")] = None,
    commit: Annotated[str | None, Arg("Review one commit.", metavar="SHA")] = None,
    target: Annotated[Note | None, Arg("A label for the run. Alone, it can say `last commit`.", metavar="TEXT")] = None,
    path: Annotated[list[Pattern] | None, Arg("Only files that match, from the root.", metavar="GLOB")] = None,
    intent: Annotated[Note | None, Arg("What the change is meant to do.", metavar="TEXT")] = None,
    providers: Providers = None,
    all: Everyone = False,
    exclude: Exclude = None,
    quorum: Quorum = None,
    judge: Annotated[str | None, Arg("Who judges. Default: the strongest reviewer.", metavar="NAME")] = None,
    skip_judge: Annotated[bool, Arg("Merge the findings without cross-examining or judging them.")] = False,
    extra_instructions: Annotated[Note | None, Arg("More for the reviewers to keep in mind.", metavar="TEXT")] = None,
    dry_run: Annotated[bool, Arg("Send nothing: estimate the cost and write the prompts to the run folder.")] = False,
    run_dir: Annotated[Pattern | None, Arg("The run folder. Default: a new one.", metavar="DIR")] = None,
    **_: Unpack[ModelArgs],
) -> Review:
    """Review a git change with a panel of models.

    Gives one merged, ranked list of findings, each checked against the code, and a verdict. `incomplete` means that
    code went unreviewed: it is never an approval.
    """
    named_folder = RunFolder(run.path(run_dir)) if run_dir else None
    chosen = choose_scope(scope, uncommitted, base, commit, target)
    subject = await _read_subject(run, chosen, path or [])
    wish = reviewers_wish(run, providers, all, exclude)
    lineup = await choose_lineup(run, wish, judge, judging=not skip_judge) if subject.files else Lineup()
    brief = Brief(intent, extra_instructions)
    order = Order(kind=kind, target=target or str(chosen), brief=brief, quorum=quorum, judging=not skip_judge)
    pipeline = Pipeline(run, order, subject, lineup, named_folder or await RunFolder.for_run(run))
    return await (pipeline.dry_run() if dry_run else pipeline.review())


async def _read_subject(run: Run, scope: Scope, paths: list[str]) -> Subject:
    if run.root is None:
        raise CrosscheckError(
            ErrorCode.NOT_FOUND,
            f"{run.options.get('repo') or run.runtime.cwd} is not in a git repository.",
            "Run this inside one, or give its path as `repo` (--repo).",
        )
    git = Git(run.root, run.env.variables)
    span, _ = await both(locate(git, scope), git.disable_filters())
    change = await read_change(git, span, paths)
    run.state = State(base=span.base, head=span.head, staged=scope.kind == "staged")
    if span.head:
        run.project_files = change.base_project_files  # a change cannot rewrite the rules that it is reviewed by
    if scope.is_default and run.env.is_on("CI") and not (change.files or change.missed):
        raise invalid_argument(
            "There are no uncommitted changes, and under CI that means the wrong thing was about to be reviewed.",
            "Name the change, for example with --base origin/main.",
        )
    return Subject(git, change, run.own_keys)
