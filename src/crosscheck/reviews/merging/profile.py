"""What a claim is compared by: its place, its code and its words."""

from collections.abc import Sequence
from functools import cached_property

from crosscheck.reviews.finding import Report
from crosscheck.reviews.merging.terms import Vector, identifiers, is_kind, prose, terms, tokens, weighted


class Profile:
    """One claim, and everyone who made it in those very words. What few comparisons need is worked out on demand."""

    def __init__(self, reports: Sequence[Report], file: str | None, vector: Vector) -> None:
        self.reports = reports
        self.reviewers = {report.reviewer for report in reports}
        self.claim, code = reports[0].claim, reports[0].code
        self.file = file
        self.file_name = (file or "").rpartition("/")[2]
        self.line = self.claim.line or 0
        self.last_line = code[-1].line if code else self.line + self.claim.quote.strip().count("\n")
        self.pinned = bool(code)
        """Whether the line is where crosscheck found the quote, and not the reviewer's word."""
        self.code = "\n".join(each.text for each in code) or self.claim.quote
        self.quote = "".join(self.code.split())
        self.vector = vector

    @cached_property
    def code_tokens(self) -> frozenset[str]:
        return tokens(self.code)

    @cached_property
    def names(self) -> frozenset[str]:
        return identifiers(prose(self.claim))

    @cached_property
    def names_elsewhere(self) -> frozenset[str]:
        return self.names - self.code_tokens

    @cached_property
    def title_terms(self) -> frozenset[str]:
        return frozenset(terms(self.claim.title))

    @cached_property
    def kinds(self) -> frozenset[str]:
        return frozenset(filter(is_kind, self.vector))

    @cached_property
    def code_terms(self) -> frozenset[str]:
        return frozenset(terms(" ".join([self.code, *self.names, self.file_name]))) - self.kinds


def profiles(alike: Sequence[Sequence[Report]]) -> list[Profile]:
    claims = [reports[0].claim for reports in alike]
    files = {claim.file for claim in claims}
    return [
        Profile(reports, _short_name(claim.file, files), vector)
        for reports, claim, vector in zip(alike, claims, weighted(claims), strict=True)
    ]


def _short_name(file: str | None, files: set[str | None]) -> str | None:
    """A tool that ran in another checkout gives an absolute path for a file that others name from the root."""
    if not file or not (file.startswith("/") or ":/" in file):
        return file
    parts = file.split("/")
    return next((tail for start in range(1, len(parts)) if (tail := "/".join(parts[start:])) in files), file)
