"""The `review` operation: it works out the subject and the panel, and hands both to the pipeline."""

from typing import Annotated, Literal, Unpack

from msgspec import Meta

from crosscheck.engine.arguments import Arg, Everyone, Exclude, ModelArgs, PathText, Providers, Quorum
from crosscheck.engine.operation import operation
from crosscheck.engine.run import Run
from crosscheck.reviews.arguments import JudgeName, RunDir, SkipJudge
from crosscheck.reviews.brief import Brief
from crosscheck.reviews.lineup import Lineup, choose_lineup, reviewers_wish
from crosscheck.reviews.memory import Memory
from crosscheck.reviews.opening import open_change
from crosscheck.reviews.outcome import Label
from crosscheck.reviews.pipeline import Order, Pipeline
from crosscheck.reviews.result import Review
from crosscheck.reviews.run_folder import RunFolder
from crosscheck.reviews.scope import choose_scope

Note = Annotated[str, Meta(max_length=20_000)]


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
    path: Annotated[list[PathText] | None, Arg("Only files that match, from the root.", metavar="GLOB")] = None,
    intent: Annotated[Note | None, Arg("What the change is meant to do.", metavar="TEXT")] = None,
    providers: Providers = None,
    all: Everyone = False,
    exclude: Exclude = None,
    quorum: Quorum = None,
    judge: JudgeName = None,
    skip_judge: SkipJudge = False,
    extra_instructions: Annotated[Note | None, Arg("More for the reviewers to keep in mind.", metavar="TEXT")] = None,
    dry_run: Annotated[bool, Arg("Send nothing: estimate the cost and write the prompts to the run folder.")] = False,
    full: Annotated[bool, Arg("Review every file again, not only what changed since the last review.")] = False,
    run_dir: RunDir = None,
    **_: Unpack[ModelArgs],
) -> Review:
    """Review a git change with a panel of models.

    Gives one merged, ranked list of findings, each checked against the code, and a verdict. `incomplete` means that
    code went unreviewed: it is never an approval.
    """
    named_folder = RunFolder(run, run.path(run_dir)) if run_dir else None
    chosen = choose_scope(scope, uncommitted, base, commit, target)
    opened = await open_change(run, chosen, path or [])
    wish = reviewers_wish(run, providers, all, exclude)
    lineup = await choose_lineup(run, wish, judge, judging=not skip_judge) if opened.subject.files else Lineup()
    order = Order(
        label=Label(kind, target or str(chosen)),
        series=opened.series,
        brief=Brief(intent, extra_instructions),
        quorum=quorum,
        judging=not skip_judge,
        afresh=full or run.options.get("fresh", False),
    )
    folder = named_folder or await RunFolder.for_run(run)
    pipeline = Pipeline(run, order, opened.subject, lineup, await Memory.of(run, opened.shared_dismissals))
    return await (pipeline.dry_run(folder) if dry_run else pipeline.review(folder))
