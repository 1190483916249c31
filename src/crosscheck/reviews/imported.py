"""Takes findings from other tools through the stages that follow the reviewers."""

import os
from collections.abc import Sequence

from msgspec import structs

from crosscheck.backends.reply import FailureKind
from crosscheck.engine.run import Run
from crosscheck.engine.secrets import is_secret_file
from crosscheck.formats.claim import Batch
from crosscheck.reviews.finding import Claim, Report, Verification
from crosscheck.reviews.history.memory import Memory
from crosscheck.reviews.judging.belief import Electorate
from crosscheck.reviews.judging.hearing import Hearing
from crosscheck.reviews.merging.merge import merge
from crosscheck.reviews.result import Seat
from crosscheck.reviews.subjects.ground import Grounder
from crosscheck.reviews.subjects.subject import Subject


def seat_for(batch: Batch) -> Seat:
    return Seat(
        reviewer=batch.reviewer,
        status="failed" if batch.failure else "success",
        error=batch.failure,
        failure=FailureKind.UNABLE if batch.failure else None,
        findings=len(batch.findings),
    )


async def gather(run: Run, batches: Sequence[Batch], subject: Subject, memory: Memory) -> Hearing:
    await subject.load({finding.file for batch in batches for finding in batch.findings})
    grounder = Grounder(subject)
    reports = [
        _grounded(run, grounder, batch.reviewer, index, finding)
        for batch in batches
        for index, finding in enumerate(batch.findings)
    ]
    missing = sum(report.checked and report.verification is Verification.UNVERIFIED for report in reports)
    if missing * 2 > len(reports):
        run.warn(f"The code quoted by {missing} of {len(reports)} findings is not here. Is this the reviewed commit?")
    counts = {batch.reviewer: len(batch.findings) for batch in batches if batch.findings or not batch.failure}
    return Hearing(run, grounder, memory, merge(reports), Electorate(counts, memory.weights()))


def without_secrets(run: Run, batch: Batch) -> Batch:
    """Other tools quote secrets freely. Masked as our copy of the code is, their quotes can still be found in it."""

    def masked(finding: Claim) -> Claim:
        texts = {name: run.mask(getattr(finding, name)) for name in ("title", "quote", "explanation", "recommendation")}
        if finding.file and is_secret_file(finding.file) and finding.quote:
            texts = {name: text.replace(finding.quote.strip(), "[REDACTED]") for name, text in texts.items()} | {
                "quote": ""
            }
        return structs.replace(finding, **texts)

    return structs.replace(batch, findings=list(map(masked, batch.findings)))


def _grounded(run: Run, grounder: Grounder, reviewer: str, index: int, finding: Claim) -> Report:
    """A quote counts against a finding only where we could have found it."""
    file = grounder.subject.file(finding.file)
    rows = file and file.rows_at(finding.line)
    if file and rows and "[REDACTED_" in file.lines[rows.start] and not grounder.locate(file, finding.quote, None):
        finding = structs.replace(finding, quote="")  # it may be the bare secret, which nothing marks as one
    # A lock file, say, is there and is not read.
    is_absent = run.root is not None and not os.path.lexists(run.root / (finding.file or "."))
    checked = bool(finding.quote) and (file is not None or is_absent)
    report = Report(claim=finding, reviewer=reviewer, index=index, voice=reviewer, vendor=reviewer, checked=checked)
    return grounder.ground(report)
