"""A review as a pull-request comment: the verdict, open findings beside their code, and the rest folded away."""

from collections import Counter
from collections.abc import Sequence

from crosscheck.engine.wording import count_of, paragraphs, shortened
from crosscheck.reviews.documents import phrases
from crosscheck.reviews.documents.markdown import finding_line, finding_markdown, folded
from crosscheck.reviews.documents.markdown_text import code, code_block, inline
from crosscheck.reviews.finding import Finding
from crosscheck.reviews.result import RequirementStatus, Review

COMMENT_LIMIT = 65_536

_SIGNS = {"approve": "✅", "needs-fixes": "🔧", "blocked": "⛔", "incomplete": "❗", "nothing-to-review": "➖"}
_SHARE_OF_A_FOLD = 1 / 16
_SHARE_IN_FULL = 2 / 3
_ROOM_FOR_OUR_WORDS = 500
_MAX_PASSAGE = 800


def comment(review: Review, *, files_url: str = "", limit: int = COMMENT_LIMIT) -> str:
    """Starts with a marker by which a later run finds it. Whatever would take it past `limit` is counted instead."""
    top = paragraphs(f"<!-- crosscheck:{inline(review.kind)} -->", _verdict(review))
    fold_room = int(limit * _SHARE_OF_A_FOLD)
    bottom = paragraphs(_test_runs(review, fold_room), *_folds(review, fold_room), _footer(review))
    room = limit - _size(top) - _size(bottom) - _ROOM_FOR_OUR_WORDS
    return paragraphs(top, _findings(review.open_findings, files_url, room), bottom)


def _verdict(review: Review) -> str:
    sign, verdict = _SIGNS[review.verdict], phrases.verdict_words(review)
    summary, warning = _passage(review.summary), ""
    if review.verdict == "incomplete":
        summary, warning = "", f"> [!CAUTION]\n> **This is not an approval.** {summary}"
    elif review.partial:
        failed = count_of(len(phrases.failures(review)), "reviewer")
        sign, verdict = "⚠️" if review.verdict == "approve" else sign, f"{verdict}, on a partial review"
        warning = f"> [!WARNING]\n> {failed} failed, so this rests on fewer opinions than were asked for."
    facts = " · ".join(phrases.effort(review))
    said = map(_passage, [*phrases.about_tests(review), phrases.advice(review)])
    return paragraphs(f"### {sign} crosscheck: {verdict}", warning, summary, *said, facts)


def _test_runs(review: Review, room: int) -> str:
    """The end of each one's output, those that did not pass first."""
    if not (review.test_execution and review.test_execution.runs):
        return ""
    runs = [
        paragraphs(_passage(f"`{each.command}` {each.ending}"), each.output and code_block(each.output[-room // 3 :]))
        for each in sorted(review.test_execution.runs, key=lambda each: each.outcome == "passed")
    ]
    return folded(f"Tests: {review.test_execution.outcome}", *runs[: _fitting(runs, room)])


def _findings(findings: Sequence[Finding], files_url: str, room: int) -> str:
    """All in full if they fit. Otherwise the worst in full, the next as a line each, and the rest as a count."""
    in_full = [finding_markdown(finding, files_url) for finding in findings]
    if _fitting(in_full, room) == len(findings):
        return paragraphs(*in_full)
    in_full = in_full[: _fitting(in_full, int(room * _SHARE_IN_FULL))]
    rest = findings[len(in_full) :]
    lines = [f"- {finding_line(finding, files_url)}" for finding in rest]
    heading = f"#### {count_of(len(rest), 'open finding')} with no room here in full"
    return paragraphs(*in_full, heading, _listed(lines, room - sum(map(_size, in_full))))


def _folds(review: Review, room: int) -> list[str]:
    coverage = review.coverage
    statuses = Counter(each.status for each in review.requirements)
    tally = ", ".join(f"{statuses[each]} {_words(each)}" for each in RequirementStatus if statuses[each])
    requirements = [
        f"**{_words(each.status)}** {code(each.id)} {_passage(each.text)}\n  {_passage(each.evidence)}".rstrip()
        for each in sorted(review.requirements, key=lambda each: list(RequirementStatus).index(each.status))
    ]
    set_aside = [f"{finding_line(each)} · {phrases.doubt(each)}" for each in review.findings if not each.open]
    failures = [_passage(failure) for failure in phrases.failures(review)]
    carried = set(coverage.carried_over)
    files = [
        *(f"**Not reviewed:** {code(each.file)} ({_passage(each.reason)})" for each in coverage.missed),
        *(f"Skipped: {code(each.file)} ({_passage(each.reason)})" for each in coverage.skipped),
        *(f"Withheld: {code(phrases.place(each.file, each.line))} ({inline(each.what)})" for each in review.withheld),
        *(f"{'Carried over' if path in carried else 'Reviewed'}: {code(path)}" for path in coverage.reviewed),
    ]
    counts = {
        "not reviewed": len(coverage.missed),
        "reviewed": len(coverage.reviewed),
        "skipped": len(coverage.skipped),
    }
    sections = {
        f"Requirements: {tally}": requirements,
        f"Fixed since the last review: {len(review.fixed):,}": [finding_line(each) for each in review.fixed],
        f"Set aside: {len(set_aside):,}": set_aside,
        f"Failed reviewers: {len(failures):,}": failures,
        "Files: " + ", ".join(f"{count:,} {name}" for name, count in counts.items() if count): files,
        f"Notes: {len(review.warnings):,}": [_passage(warning) for warning in review.warnings],
    }
    return [
        folded(title, _listed([f"- {each}" for each in entries], room))
        for title, entries in sections.items()
        if entries
    ]


def _footer(review: Review) -> str:
    return review.run_id and f"<sub>{inline(review.kind)} · {_passage(review.target)} · run {code(review.run_id)}</sub>"


def _listed(lines: Sequence[str], room: int) -> str:
    shown = _fitting(lines, room)
    left_out = f"- _{len(lines) - shown:,} more left out for length. The run's `bundle.json` has everything._"
    return "\n".join(lines if shown == len(lines) else [*lines[:shown], left_out])


def _fitting(parts: Sequence[str], room: int) -> int:
    """How many of the first parts fit."""
    for count, part in enumerate(parts):
        if (room := room - _size(part)) < 0:
            return count
    return len(parts)


def _size(part: str) -> int:
    """Never less than any count of its characters, with its line ends and the escapes that a CI log may need."""
    return len(part.encode()) + 2 + part.count("##") + part.count("::")


def _passage(text: str) -> str:
    """Cut before it is escaped, or a code span could be left open."""
    return inline(shortened(text, _MAX_PASSAGE))


def _words(status: RequirementStatus) -> str:
    return status.replace("_", " ")
