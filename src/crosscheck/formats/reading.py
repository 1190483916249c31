"""Reads a file of findings, and tells its format from its content."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

from crosscheck.errors import CrosscheckError, invalid_argument, not_found, too_large
from crosscheck.formats.claim import Batch
from crosscheck.formats.native import parse_findings, parse_reviews
from crosscheck.formats.pull_request import parse_comments
from crosscheck.formats.rdjson import parse_diagnostics, parse_rdjson
from crosscheck.formats.sarif import parse_sarif

MAX_MEGABYTES = 50
MAX_FINDINGS = 50_000
MAX_REVIEWERS = 100

_MAX_BRACKETS = 1_000_000  # once parsed, each object or list takes hundreds of bytes
_GAP = re.compile(r"[\s\ufeff]*")  # files joined with `cat` keep their byte-order marks
_FORMATS = 'Give SARIF, rdjson, rdjsonl, pull-request comments from `gh api`, or {"findings": [{"title": "..."}]}.'

_Parser = Callable[[list[object], str, Path | None], list[Batch]]
"""Takes the file's entries, the reviewer's name if they give none, and the root."""


def read_files(paths: Iterable[Path], root: Path | None) -> list[Batch]:
    """One batch per reviewer, in the order of the files."""
    named: dict[str, list[Batch]] = {}
    count = characters = 0
    for batch in (batch for path in paths for batch in read_findings(path, root)):
        named.setdefault(batch.reviewer, []).append(batch)
        if (count := count + len(batch.findings)) > MAX_FINDINGS:
            raise _too_large(f"These files hold more than {MAX_FINDINGS:,} findings.")
        characters += sum(len(f.title + f.quote + f.explanation + f.recommendation) for f in batch.findings)
        if characters > MAX_MEGABYTES * 10**6:
            raise _too_large(f"The findings in these files have more than {MAX_MEGABYTES} million characters.")
        if len(named) > MAX_REVIEWERS:
            message = f"These files name more than {MAX_REVIEWERS} reviewers."
            raise too_large(message, "Give one tool's findings one `reviewer`.")
    return [
        Batch(
            name,
            [finding for batch in own for finding in batch.findings],
            next((batch.failure for batch in own if batch.failure), None),
            tuple(note for batch in own for note in batch.notes),
        )
        for name, own in named.items()
    ]


def read_findings(path: Path, root: Path | None) -> list[Batch]:
    """At least one batch, or an error that names the file."""
    try:
        entries = list(islice(_flattened(_documents(_text(path))), MAX_FINDINGS + 1))
        if len(entries) > MAX_FINDINGS:
            raise _too_large(f"This file has more than {MAX_FINDINGS:,} entries.")
        if not entries:
            return [Batch(path.stem, [], notes=("The file is an empty list.",))]
        return _common_parser(entries)(entries, path.stem, root)
    except RecursionError:
        raise invalid_argument(f"{path}: This JSON is nested too deeply to be findings.", _FORMATS) from None
    except CrosscheckError as error:
        raise CrosscheckError(error.code, f"{path}: {error.message}", error.hint) from None


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:  # a pipe has no size to ask for
            raw = file.read(MAX_MEGABYTES * 10**6 + 1)
    except OSError as error:
        raise not_found(f"{error.strerror}.", "Give a file that can be read.") from None
    if len(raw) > MAX_MEGABYTES * 10**6:
        raise _too_large(f"This file is over the limit of {MAX_MEGABYTES} MB.")
    if raw.count(b"{") + raw.count(b"[") > _MAX_BRACKETS:
        raise _too_large(f"This file opens more than {_MAX_BRACKETS:,} brackets and braces.")
    try:
        return raw.decode(json.detect_encoding(raw))
    except UnicodeDecodeError as error:
        raise invalid_argument(
            f"Byte {error.start:,} is not valid {error.encoding}.", "Save the file as UTF-8."
        ) from None


def _too_large(cause: str) -> CrosscheckError:
    return too_large(cause, "Run the tool on fewer files, or with fewer rules.")


def _documents(text: str) -> Iterator[object]:
    """Several may follow one another, as in rdjsonl and the pages of `gh api --paginate`."""
    decoder, at = json.JSONDecoder(object_pairs_hook=_without_repeats), 0
    if _past_gap(text, at) == len(text):
        remedy = "Check that the tool ran. If it found nothing, leave the file out or write [] in it."
        raise invalid_argument("This file is empty.", remedy)
    try:
        while (at := _past_gap(text, at)) < len(text):
            document, at = decoder.raw_decode(text, at)
            yield document
    except ValueError as error:
        remedy = f"Check that the file is whole, with no other output mixed in. {_FORMATS}"
        raise invalid_argument(f"This is not valid JSON: {error}.", remedy) from None


def _past_gap(text: str, at: int) -> int:
    return gap.end() if (gap := _GAP.match(text, at)) else at


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    entry = dict(pairs)
    if len(entry) < len(pairs) and (lost := [key for key, value in pairs if entry[key] != value]):
        raise invalid_argument(f"The key {lost[0][:40]!r} has two values in one object.", "Keep one of them.")
    return entry


def _flattened(values: Iterable[object]) -> Iterator[object]:
    for value in values:
        yield from _flattened(value) if isinstance(value, list) else [value]


def _common_parser(entries: list[object]) -> _Parser:
    parsers = [_parser_for(entry) for entry in entries]
    first = parsers[0]
    if first is None:
        raise invalid_argument("This JSON is in no format of findings that crosscheck reads.", _FORMATS)
    for number, parser in enumerate(parsers, 1):
        # A finding of ours that lacks its title is better told so by its own parser.
        if parser is not first and (parser or first is not parse_findings):
            raise invalid_argument(f"Entry {number:,} is not in the format of the first.", "Keep one format to a file.")
    return first


def _parser_for(entry: object) -> _Parser | None:
    if not isinstance(entry, dict):
        return None
    keys = {key.lower() for key in entry}
    if "findings" in keys:
        return parse_reviews
    if "runs" in keys:
        return _parse_logs
    if "diagnostics" in keys or ("source" in keys and keys <= {"source", "severity"}):
        return parse_rdjson
    if "user" in keys and "body" in keys:
        return None if "title" in keys else parse_comments  # with a title it is the pull request itself
    if "title" in keys:
        return parse_findings
    if "message" in keys and _is_diagnostic(entry):
        return parse_diagnostics
    if said := entry.get("error") or entry.get("errors") or ("location" not in keys and entry.get("message")):
        cause = f"This holds an error and not findings: {str(entry.get('message') or said)[:200]!r}."
        raise invalid_argument(cause, "Put right the command that wrote it, and run that again.")
    return None


def _is_diagnostic(entry: dict[str, object]) -> bool:
    """Other linters' own JSON has a `message` and a `location` too, with the file somewhere else."""
    location = entry.get("location")
    if isinstance(location, dict):
        return "path" in location
    return bool(entry.keys() & {"severity", "source"}) and entry.keys() <= {"message", "severity", "source", "code"}


def _parse_logs(logs: list[object], _name: str, root: Path | None) -> list[Batch]:
    return [batch for log in logs for batch in parse_sarif(log, root)]
