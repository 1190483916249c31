"""A review in the terminal: the verdict, then findings beside their code, worst first."""

import contextlib
from collections import Counter
from pathlib import Path

from crosscheck.render.figures import cost, dollars, duration, names
from crosscheck.render.page import Page, Span
from crosscheck.reviews.finding import Finding, Severity, Stance, Verification
from crosscheck.reviews.result import Review, Skipped
from crosscheck.reviews.verdict import count_of

_INDENT = 6
_LISTED_FILES = 4
_VERDICT_STYLES = {"approve": "good", "needs-fixes": "worry", "blocked": "bad", "incomplete": "alarm"}
_SEVERITY_LABELS = {
    Severity.CRITICAL: ("CRIT", "bad bold badge"),
    Severity.HIGH: ("HIGH", "bad bold"),
    Severity.MEDIUM: ("MED", "worry bold"),
    Severity.LOW: ("LOW", "note bold"),
    Severity.INFO: ("INFO", "bold"),
}
_STATUS_STYLES = {"confirmed": "good", "contested": "worry"}
_MARK_STYLES = {"+": "good", "-": "bad", " ": "dim"}


def show_review(page: Page, review: Review, *, show_all: bool, cwd: Path) -> None:
    if review.dry_run and review.estimates:
        _dry_run(page, review)
    else:
        _heading(page, review)
    shown = [finding for finding in review.findings if finding.open or show_all]
    for finding in shown:
        page.gap()
        _finding(page, finding)
    page.gap()
    if not show_all:
        _set_aside(page, [finding for finding in review.findings if not finding.open])
    page.gap()
    _gaps_in_the_review(page, review)
    page.gap()
    _footer(page, review, cwd)


def _heading(page: Page, review: Review) -> None:
    facts = []
    if review.reviews:
        answered = sum(seat.status == "success" for seat in review.reviews)
        reviewed, missed = len(review.coverage.reviewed), len(review.coverage.missed)
        facts = [
            f"{answered} of {count_of(len(review.reviews), 'reviewer')} answered",
            f"{reviewed:,} of {count_of(reviewed + missed, 'file')}",
            duration(review.usage.wall_ms),
            cost(review.usage),
        ]
    verdict = review.verdict.replace("-", " "), f"{_VERDICT_STYLES.get(review.verdict, '')} bold"
    page.line(verdict, "".join(f" · {fact}" for fact in facts))
    advice = next((seat.summary for seat in review.judges if seat.summary), "")
    plain = review.verdict != "incomplete" and advice and any(finding.open for finding in review.findings)
    page.paragraph(advice if plain else review.summary)


def _dry_run(page: Page, review: Review) -> None:
    total = sum(each.cost_usd for each in review.estimates)
    page.line(("dry run", "bold"), f" · {review.target} · estimated {dollars(total)}, before judging")
    page.paragraph(review.summary)
    page.gap()
    width = max(len(each.recipient) for each in review.estimates)
    for each in review.estimates:
        price = dollars(each.cost_usd) + ("" if each.priced else " at the flat rate")
        size = f"{count_of(each.requests, 'prompt')}, about {each.prompt_tokens:,} tokens"
        page.line(f"  {each.recipient:<{width}}  {size}, {price}")


def _finding(page: Page, finding: Finding) -> None:
    label, style = _SEVERITY_LABELS[finding.severity]
    start: list[Span] = [(label, style), " " * (_INDENT - len(label)), (_place(finding.file, finding.line), "link")]
    if _INDENT + len(_place(finding.file, finding.line)) + len(finding.title) + 10 <= page.width:
        page.line(*start, "  ", (finding.title, "bold"), right=(finding.id, "dim"))
    else:
        page.line(*start, right=(finding.id, "dim"))
        page.paragraph(finding.title, "bold", indent=_INDENT)
    status = finding.status, _STATUS_STYLES.get(finding.status, "dim")
    page.paragraph("· " + " · ".join(_provenance(finding)), "dim", indent=_INDENT, lead=(f"{status[0]} ", status[1]))
    _code(page, finding)
    page.paragraph(finding.explanation, indent=_INDENT)
    page.paragraph(finding.recommendation, indent=_INDENT, lead=("Fix: ", "bold"))
    for vote in finding.votes:
        if vote.vote is Stance.REFUTED:
            page.paragraph(vote.reason, indent=_INDENT, lead=(f"{vote.reviewer} disagrees: ", "worry"))
    page.paragraph(finding.contradiction or "", indent=_INDENT, lead=("In dispute: ", "worry"))
    for source in finding.sources:
        if source.file != finding.file or abs((source.line or 0) - (finding.line or 0)) > 2:
            page.paragraph(f"also at {_place(source.file, source.line)}: {source.title}", "dim", indent=_INDENT)


def _provenance(finding: Finding) -> list[str]:
    facts = [f"raised by {names(source.reviewer for source in finding.sources)}"]
    for stance in Stance:
        if voters := [vote.reviewer for vote in finding.votes if vote.vote is stance]:
            facts.append(f"{names(voters)} unsure" if stance is Stance.UNSURE else f"{stance} by {names(voters)}")
    if finding.verification is not Verification.GROUNDED:
        facts.append(_doubt(finding))
    return facts


def _doubt(finding: Finding) -> str:
    if finding.status in ("rejected", "dismissed"):
        return finding.status
    if finding.verification is Verification.OUT_OF_SCOPE:
        return "not about this change"
    return "its quote is not in the code" if finding.quote else "quotes no code"


def _code(page: Page, finding: Finding) -> None:
    width = max((len(str(line.line)) for line in finding.code), default=0)
    texts = [line.text.expandtabs(4) for line in finding.code]
    margin = min((len(text) - len(text.lstrip()) for text in texts if text.strip()), default=0)
    for line, text in zip(finding.code, texts, strict=True):
        number = "" if line.mark == "-" else line.line
        gutter: list[Span] = [(f"{number:>{width}} ", "dim"), (line.mark, _MARK_STYLES[line.mark]), ("│ ", "dim")]
        page.line(" " * _INDENT, *gutter, (text[margin:], "link"))


def _set_aside(page: Page, findings: list[Finding]) -> None:
    """Findings that do not count still get a line each: the check that set them aside can be wrong too."""
    if findings:
        page.line(("Set aside", "bold"), (" (--show-all shows these in full)", "dim"))
    for finding in findings:
        text = f"{_place(finding.file, finding.line)} {finding.title} ({_doubt(finding)})"
        page.paragraph(text, "dim", indent=2, lead=(f"{finding.severity} ", "dim"))


def _gaps_in_the_review(page: Page, review: Review) -> None:
    for seat in review.reviews:
        if seat.failed:
            page.paragraph(seat.error or "", lead=(f"{seat.reviewer} failed: ", "bad"))
        elif seat.status == "skipped" and not review.dry_run:
            page.paragraph(seat.error or "", "dim", lead=(f"{seat.reviewer} was stopped: ", "dim"))
    if not review.dry_run:
        _files(page, ("Not reviewed: ", "bad"), review.coverage.missed)
    _files(page, ("Skipped: ", "dim"), review.coverage.skipped)
    masked = [Skipped(_place(each.file, each.line), each.what) for each in review.withheld if each.line]
    _files(page, ("Masked: ", "dim"), masked)
    for warning in review.warnings:
        page.paragraph(warning, lead=("Note: ", "worry"))


def _files(page: Page, lead: tuple[str, str], files: list[Skipped]) -> None:
    by_reason: dict[str, list[str]] = {}
    for each in files:
        by_reason.setdefault(each.reason, []).append(each.file)
    groups = [
        ", ".join(paths[:_LISTED_FILES])
        + (f" and {len(paths) - _LISTED_FILES:,} more" if len(paths) > _LISTED_FILES else "")
        + f" ({reason})"
        for reason, paths in by_reason.items()
    ]
    page.paragraph("; ".join(groups), "dim" if lead[1] == "dim" else "", lead=lead)


def _footer(page: Page, review: Review, cwd: Path) -> None:
    if review.verdict == "nothing-to-review":
        return
    counts = Counter(finding.status if finding.open else "set aside" for finding in review.findings)
    facts = [
        f"{counts[name]} {name}" for name in ("confirmed", "contested", "unconfirmed", "set aside") if counts[name]
    ]
    folder = Path(review.run_dir)
    with contextlib.suppress(ValueError):
        folder = folder.relative_to(cwd)
    where = f"prompts: {folder / 'prompts'}" if review.estimates else f"result: {folder / 'bundle.json'}"
    page.line((" · ".join([*facts, where]), "dim"))


def _place(file: str | None, line: int | None) -> str:
    return f"{file}:{line}" if file and line else file or "(no file)"
