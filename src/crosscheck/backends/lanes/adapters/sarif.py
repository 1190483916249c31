"""A linter or scanner that prints SARIF."""

from crosscheck.backends.backend import Completion
from crosscheck.backends.lanes import failures
from crosscheck.backends.lanes.adapter import Output
from crosscheck.backends.lanes.events import read_object
from crosscheck.backends.lanes.findings import as_review
from crosscheck.backends.reply import Failure, FailureKind
from crosscheck.errors import CrosscheckError
from crosscheck.formats.sarif import parse_sarif


def parse(output: Output) -> Completion:
    try:
        batches = parse_sarif(read_object(output.stdout).data, output.snapshot)
    except CrosscheckError as error:
        said = failures.last_words(output.stderr or output.stdout)
        return _failed(f"its output cannot be used ({error.message.rstrip('.')}){said}")
    if stopped := next((batch.failure for batch in batches if batch.failure), None):
        return _failed(stopped)
    findings = [finding for batch in batches for finding in batch.findings]
    return as_review(findings, [f"notes: {note.rstrip('.')}" for batch in batches for note in batch.notes])


def _failed(message: str) -> Completion:
    return Completion(failure=Failure(FailureKind.UNABLE, message))
