"""Reads reviewdog's rdjson and rdjsonl. Each source of diagnostics is one reviewer."""

from pathlib import Path

from msgspec import Struct

from crosscheck.formats.claim import Batch, Claim
from crosscheck.formats.headline import title_and_rest
from crosscheck.formats.paths import path_of
from crosscheck.formats.shapes import shaped
from crosscheck.formats.tally import Tallies, Tally

# Protocol buffers write an enum by name or by number.
_SEVERITIES = {"UNKNOWN_SEVERITY": "", "0": "", "1": "error", "2": "warning", "3": "info"}


class _Position(Struct, frozen=True):
    line: int = 0


class _Range(Struct, frozen=True):
    start: _Position = _Position()


class _Location(Struct, frozen=True):
    path: str = ""
    range: _Range = _Range()


class _Source(Struct, frozen=True):
    name: str = ""


class _Code(Struct, frozen=True):
    value: str | int = ""


class _Suggestion(Struct, frozen=True):
    text: str = ""


class _Diagnostic(Struct, frozen=True):
    message: str = ""
    location: _Location = _Location()
    severity: str | int = 0
    source: _Source = _Source()
    code: _Code = _Code()
    suggestions: list[_Suggestion] = []


class _Result(Struct, frozen=True):
    diagnostics: list[_Diagnostic] = []
    source: _Source = _Source()
    severity: str | int = 0


def parse_rdjson(results: list[object], name: str, root: Path | None) -> list[Batch]:
    return [batch for each in results for batch in _batches(shaped(each, _Result, "rdjson"), name, root)]


def parse_diagnostics(lines: list[object], name: str, root: Path | None) -> list[Batch]:
    return _batches(_Result(shaped(lines, list[_Diagnostic], "rdjsonl")), name, root)


def _batches(result: _Result, name: str, root: Path | None) -> list[Batch]:
    name = result.source.name.strip() or name
    tallies = Tallies()
    for diagnostic in result.diagnostics:
        tally = tallies[diagnostic.source.name.strip() or name]
        tally.findings.append(_finding(diagnostic, result, tally, root))
    return tallies.batches() or [Batch(name, [])]


def _finding(diagnostic: _Diagnostic, result: _Result, tally: Tally, root: Path | None) -> Claim:
    title, rest = title_and_rest(diagnostic.message)
    rule, line = str(diagnostic.code.value), diagnostic.location.range.start.line
    own, overall = (_SEVERITIES.get(each, each) for each in (str(diagnostic.severity), str(result.severity)))
    replacement = next((each.text.strip() for each in diagnostic.suggestions if each.text.strip()), "")
    return Claim(
        title=title or rule or "A diagnostic with no message",
        severity=tally.severity(own or overall),
        file=path_of(diagnostic.location.path, root),
        line=line if line > 0 else None,
        explanation=f"{rest}\nRule: {rule}".strip() if rule else rest,
        recommendation=replacement and f"Suggested text:\n{replacement}",
    )
