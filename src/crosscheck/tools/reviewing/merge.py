"""The `merge` operation."""

from typing import Annotated, Unpack

from msgspec import Meta
from msgspec.structs import replace

from crosscheck.backends.panelist import Panelist
from crosscheck.engine.arguments import Arg, PanelArgs, PathText
from crosscheck.engine.operation import operation
from crosscheck.engine.panel import refuse_unrecognised, require_members, resolve, warn_of_left_out
from crosscheck.engine.run import Run
from crosscheck.formats.reading import read_files
from crosscheck.reviews import imported
from crosscheck.reviews.composing import Label, compose
from crosscheck.reviews.history.memory import Memory
from crosscheck.reviews.lineup import choose_judge, reviewers_wish
from crosscheck.reviews.output.run_folder import Record, RunFolder
from crosscheck.reviews.result import Coverage, Review
from crosscheck.reviews.subjects.opening import open_checkout
from crosscheck.tools.reviewing.arguments import JudgeName, Prove, RunDir, SkipHtml, SkipJudge, shell_for_proofs


@operation("adds")
async def merge(
    run: Run,
    files: Annotated[
        Annotated[list[PathText], Meta(min_length=1, max_length=1000)],
        Arg("Files of findings: crosscheck JSON, SARIF, rdjson, or `gh api` comments.", positional=True),
    ],
    *,
    judge: JudgeName = None,
    skip_judge: SkipJudge = False,
    prove: Prove = False,
    run_dir: RunDir = None,
    skip_html: SkipHtml = False,
    **_: Unpack[PanelArgs],
) -> Review:
    """Merge findings from other tools into one ranked list.

    In a repository, they are also checked against the working tree and cross-examined.
    """
    run.canary.watch()
    files = ["/dev/stdin" if each == "-" else each for each in files]
    paths = {path.resolve(): path for path in map(run.path, files)}  # a pipe cannot be read by its real name
    html = not skip_html
    try:
        shell = await shell_for_proofs(run, has_code=run.root is not None) if prove else None
        batches = [imported.without_secrets(run, batch) for batch in read_files(paths.values(), run.root)]
        opened = await open_checkout(run)
        memory = await Memory.of(run, opened.shared_dismissals)
    except Exception as error:
        # An earlier result must not pass for this one's, unless it is one of the files to merge.
        if run_dir and not any(path.is_relative_to(run.path(run_dir).resolve()) for path in paths):
            RunFolder.named(run, run_dir, html=html).save_failure(run, "merge", error)
        raise
    folder = RunFolder.named(run, run_dir, html=html) if run_dir else await RunFolder.for_run(run, html=html)
    for batch in batches:
        for note in batch.notes:
            run.warn(f"{batch.reviewer}: {note}")
    hearing = await imported.gather(run, batches, opened.subject, memory)
    label = Label("merge", ", ".join(path.name for path in paths.values()))

    def result() -> Record:
        review = compose(run, label, folder, hearing, [imported.seat_for(batch) for batch in batches], Coverage())
        return Record(review, {batch.reviewer: batch.findings for batch in batches}, {}, hearing.judge_attempts)

    with folder.saving_if_stopped(result):
        if hearing.has_cases and (shell or not skip_judge):
            members, named_judge = await _seat_examiners(run, judge)
            if not skip_judge:
                await hearing.hold(members, named_judge)
            if shell:
                from crosscheck.reviews.running import proving

                await proving.prove(run, shell, opened.subject, hearing, members, named_judge)
    record = result()
    memory.remember(record.review)
    return folder.save(record)


async def _seat_examiners(run: Run, judge: str | None) -> tuple[list[Panelist], Panelist | None]:
    wish = replace(reviewers_wish(run), diff_only=False)
    if judge and not wish.from_caller and not wish.everyone:  # naming only a judge sends the code to nobody else
        members = []
    else:
        panel = await resolve(run, wish)
        if wish.from_caller:
            refuse_unrecognised(run, (await require_members(run, panel)).unrecognised)
        warn_of_left_out(run, panel)
        members = panel.members
    named_judge = await choose_judge(run, wish, members, judge)
    seated = {each.name: each for each in [*members, *([named_judge] if named_judge else [])]}
    if seated:
        recipients = ", ".join(f"{name} ({each.backend.destination})" for name, each in seated.items())
        run.tell(f"Sending the findings, and the code around them, to {recipients}.")
    else:
        run.warn("No model is available, so the findings were merged without cross-examination or a judge.")
    return members, named_judge
