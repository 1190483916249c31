"""The `review` operation: it works out the subject and the panel, and hands both to the pipeline."""

from typing import Annotated, Unpack

from msgspec import Meta
from msgspec.structs import replace

from crosscheck.engine.arguments import Arg, PanelArgs, PathText, Quorum
from crosscheck.engine.operation import operation
from crosscheck.engine.run import Run
from crosscheck.reviews.briefing.brief import Kind
from crosscheck.reviews.briefing.commission import Asked, commission
from crosscheck.reviews.composing import Label
from crosscheck.reviews.history.memory import Memory
from crosscheck.reviews.lineup import Lineup, choose_lineup, reviewers_wish
from crosscheck.reviews.output.run_folder import RunFolder
from crosscheck.reviews.pipeline import Order, Pipeline
from crosscheck.reviews.result import Review
from crosscheck.reviews.subjects.scope import choose_scope
from crosscheck.settings.model import BuiltInLens
from crosscheck.tools.reviewing.arguments import JudgeName, Prove, RunDir, SkipHtml, SkipJudge, shell_for_proofs

Ref = Annotated[str, Meta(max_length=1000)]
Note = Annotated[str, Meta(max_length=20_000)]


@operation("adds")
async def review(
    run: Run,
    kind: Annotated[Kind | None, Arg("What to look for. Default: code.", positional=True)] = None,
    *,
    scope: Annotated[
        Ref | None, Arg("uncommitted (the default), staged, base:<ref>, commit:<sha> or ref:<a>..<b>.")
    ] = None,
    uncommitted: Annotated[bool, Arg("Review staged, unstaged and untracked changes.")] = False,
    base: Annotated[Ref | None, Arg("Review HEAD against its merge base with this ref.", metavar="REF")] = None,
    commit: Annotated[Ref | None, Arg("Review one commit.", metavar="SHA")] = None,
    target: Annotated[Note | None, Arg("A label for the run. Alone, it can say `last commit`.", metavar="TEXT")] = None,
    path: Annotated[list[PathText] | None, Arg("Only files that match, from the root.", metavar="GLOB")] = None,
    plan_file: Annotated[
        PathText | None, Arg("The plan to review or, for other kinds, to hold the change against.", metavar="FILE")
    ] = None,
    phase: Annotated[
        str | None, Arg("Review this phase's plans in .planning/, and write REVIEWS.md.", metavar="N")
    ] = None,
    ws: Annotated[str | None, Arg("The phase's workstream.", metavar="NAME")] = None,
    snippet: Annotated[str | None, Arg("Review this text; needs no repository.", metavar="TEXT|-", stdin=True)] = None,
    intent: Annotated[Note | None, Arg("What the change is meant to do.", metavar="TEXT")] = None,
    quorum: Quorum = None,
    judge: JudgeName = None,
    skip_judge: SkipJudge = False,
    lenses: Annotated[
        list[BuiltInLens] | None,
        Arg("Add architecture-review, testing-philosophy or plan-compliance.", metavar="A,B", commas=True),
    ] = None,
    skill_paths: Annotated[
        list[PathText] | None, Arg("Folders with a SKILL.md, to add as lenses.", metavar="A,B", commas=True)
    ] = None,
    extra_instructions: Annotated[Note | None, Arg("More for the reviewers to keep in mind.", metavar="TEXT")] = None,
    prove: Prove = False,
    dry_run: Annotated[bool, Arg("Send nothing: estimate the cost and write the prompts to the run folder.")] = False,
    full: Annotated[bool, Arg("Review every file again, not only what changed since the last review.")] = False,
    run_dir: RunDir = None,
    skip_html: SkipHtml = False,
    **_: Unpack[PanelArgs],
) -> Review:
    """Review a git change, a plan or a snippet with a panel of models.

    Gives one merged, ranked list of findings, each checked against the code, and a verdict. `incomplete` means that
    code went unreviewed: it is never an approval.
    """
    named_folder = RunFolder.named(run, run_dir, html=not skip_html) if run_dir else None
    kind = kind or ("code" if phase is None else "plan")
    run.canary.watch()
    try:
        of_change = kind != "plan" and snippet is None
        chosen = choose_scope(scope, uncommitted, base, commit, target if of_change else None)
        asked = Asked(
            kind=kind,
            scope=chosen,
            paths=path or [],
            plan_file=plan_file,
            phase=phase,
            workstream=ws,
            snippet=snippet,
            intent=intent,
            lenses=lenses or [],
            skill_paths=skill_paths or [],
            extra_instructions=extra_instructions,
        )
        made = await commission(run, asked)
        shell = await shell_for_proofs(run, has_code=of_change) if prove else None
        role = None if phase else "code" if kind == "security" else kind  # a phase is for a whole panel
        wish = replace(reviewers_wish(run, role), diff_only=of_change)
        lineup = (
            await choose_lineup(run, wish, judge, judging=not skip_judge) if made.opened.subject.files else Lineup()
        )
        # One snippet has nothing to do with the next.
        forgets = snippet is not None or run.is_trial
        memory = Memory(run, None, ()) if forgets else await Memory.of(run, made.opened.shared_dismissals)
    except Exception as error:
        if named_folder:
            named_folder.save_failure(run, kind, error)
        raise
    is_draft = run.parent is not None and snippet is not None
    folder = named_folder or await RunFolder.for_run(run, html=not skip_html, is_draft=is_draft)
    label, afresh = Label(kind, run.mask(target or made.opened.target)), full or run.options.get("fresh", False)
    order = Order(label=label, quorum=quorum, judging=not skip_judge, afresh=afresh, prove_in=shell)
    pipeline = Pipeline(run, order, made, lineup, memory, folder)
    return await (pipeline.dry_run() if dry_run else pipeline.review())
