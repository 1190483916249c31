"""A review in the terminal: the verdict, then findings beside their code, worst first."""

import textwrap
from collections import Counter
from pathlib import Path

from crosscheck.engine.wording import count_of, dollars, duration
from crosscheck.render.finding_text import show_finding, show_listing
from crosscheck.render.page import Page
from crosscheck.reviews.documents.phrases import advice, doubt, effort, place, verdict_words
from crosscheck.reviews.finding import Finding, Verification
from crosscheck.reviews.result import Review, Skipped, TestExecution

_LISTED_FILES = 4
_LINES_OF_TEST_OUTPUT = 20
_TEST_WORDS = {"not_run": "not run", "policy_blocked": "blocked"}
_TEST_STYLES = {"passed": "good", "failed": "bad"}
_REQUIREMENT_STYLES = {"implemented": "good", "missing": "bad", "not_verifiable": "dim"}
_VERDICT_STYLES = {"approve": "good", "needs-fixes": "worry", "blocked": "bad", "incomplete": "alarm"}


def show_review(page: Page, review: Review, *, show_all: bool, cwd: Path) -> None:
    if review.dry_run and review.estimates:
        _dry_run(page, review)
    else:
        _heading(page, review)
    _requirements(page, review)
    _plan_opinions(page, review)
    if review.test_execution:
        _tests(page, review.test_execution)
    shown = [finding for finding in review.findings if finding.open or show_all]
    for finding in shown:
        page.gap()
        show_finding(page, finding, every_script=show_all)
    page.gap()
    for finding in review.fixed:
        page.paragraph(
            f"{place(finding.file, finding.line)} {finding.title} ({finding.id})", lead=("Fixed: ", "good bold")
        )
    page.gap()
    if not show_all:
        _set_aside(page, [finding for finding in review.findings if not finding.open])
    page.gap()
    _gaps_in_the_review(page, review)
    page.gap()
    _footer(page, review, cwd)
    if cycle := review.cycle_summary:
        page.line(f"CYCLE_SUMMARY: current_high={cycle.current_high} current_actionable={cycle.current_actionable}")


def _heading(page: Page, review: Review) -> None:
    page.headline(verdict_words(review), f"{_VERDICT_STYLES.get(review.verdict, '')} bold", *effort(review))
    page.paragraph(advice(review) or review.summary)


def _dry_run(page: Page, review: Review) -> None:
    total = sum(each.cost_usd for each in review.estimates)
    page.headline("dry run", "bold", review.target, f"estimated {dollars(total)}, before judging")
    page.paragraph(review.summary)
    page.gap()
    for each in review.estimates:
        price = dollars(each.cost_usd) + ("" if each.priced else " at the flat rate")
        page.paragraph(each.recipient, indent=2)
        page.paragraph(f"{count_of(each.requests, 'prompt')}, about {each.prompt_tokens:,} tokens, {price}", indent=4)


def _requirements(page: Page, review: Review) -> None:
    if review.requirements:
        met = sum(each.status == "implemented" for each in review.requirements)
        page.gap()
        page.line(("Requirements", "bold"), (f" · {met} of {len(review.requirements)} implemented", "dim"))
    for each in review.requirements:
        state = f"{each.status.replace('_', ' '):<15}", _REQUIREMENT_STYLES.get(each.status, "worry")
        page.line("  ", state, textwrap.shorten(f"{each.id} {each.text}", max(page.width - 17, 30), placeholder="…"))


def _plan_opinions(page: Page, review: Review) -> None:
    page.gap()
    for seat in review.reviews:
        if seat.risk:
            page.paragraph(seat.summary or "-", lead=(f"{seat.reviewer} ({seat.risk} risk): ", "bold"))
            for suggestion in seat.suggestions:
                page.paragraph(suggestion, "dim", indent=2, lead=("Suggests: ", "dim"))


def _tests(page: Page, tests: TestExecution) -> None:
    page.gap()
    lead = f"Tests {_TEST_WORDS.get(tests.outcome, tests.outcome)}", f"{_TEST_STYLES.get(tests.outcome, 'worry')} bold"
    if not tests.runs:
        page.paragraph(tests.reason or "They were only read.", lead=(f"{lead[0]}: ", lead[1]))
        return
    page.line(lead, (f" · sandbox: {tests.isolation}", "dim"))
    for each in tests.runs:
        page.line(f"  $ {each.command}", (f"  {each.ending} · {duration(each.elapsed_ms)}", "dim"))
        if each.outcome != "passed" and each.output:
            show_listing(page, "\n".join(each.output.split("\n")[-_LINES_OF_TEST_OUTPUT:]), indent=2)


def _set_aside(page: Page, findings: list[Finding]) -> None:
    """Findings that do not count still get a line each: the check that set them aside can be wrong too."""
    if findings:
        page.line(("Set aside", "bold"), (" (--show-all shows these in full)", "dim"))
    for finding in findings:
        text = f"{place(finding.file, finding.line)} {finding.title} ({doubt(finding)})"
        page.paragraph(text, "dim", indent=2, lead=(f"{finding.severity} ", "dim"))


def _gaps_in_the_review(page: Page, review: Review) -> None:
    for seat in review.reviews:
        if seat.failed:
            page.paragraph(seat.error or "", lead=(f"{seat.reviewer} failed: ", "bad"))
        elif seat.status == "skipped" and not (seat.failure or review.dry_run):
            page.paragraph(seat.error or "", "dim", lead=(f"{seat.reviewer} was skipped: ", "dim"))
        if seat.trimmed:
            cut = [*seat.trimmed.omitted, *(f"part of {name}" for name in seat.trimmed.shortened)]
            page.paragraph(f"{seat.reviewer}'s prompt had no room for {', '.join(cut)}.", lead=("Note: ", "worry"))
    if not review.dry_run:
        _files(page, ("Not reviewed: ", "bad"), review.coverage.missed)
    carried = [
        Skipped(path, "unchanged since the last review; --full sends everything")
        for path in review.coverage.carried_over
    ]
    _files(page, ("Carried over: ", "dim"), carried)
    _files(page, ("Skipped: ", "dim"), review.coverage.skipped)
    masked = [Skipped(place(each.file, each.line), each.what) for each in review.withheld if each.line]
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
    if reproduced := sum(each.open and each.verification is Verification.REPRODUCED for each in review.findings):
        facts.append(f"{reproduced} reproduced")
    facts += [f"{len(review.fixed)} fixed"] if review.fixed else []
    folder = Path(review.run_dir)
    label, path = "report", folder / "index.html"
    if review.estimates:
        label, path = "prompts", folder / "prompts"
    elif not path.exists():
        label, path = "result", folder / "bundle.json"
    if review.reviews_file:
        page.line((f"wrote {_from(cwd, Path(review.reviews_file))}", "dim"))
    where = f"{label}: {_from(cwd, path)}"
    if len(whole := " · ".join([*facts, where])) <= page.width:
        page.line((whole, "dim"))
    else:
        page.paragraph(" · ".join(facts), "dim")
        page.line((where, "dim"))  # a path is never broken, so that it can be clicked


def _from(cwd: Path, path: Path) -> Path:
    return path.relative_to(cwd) if path.is_relative_to(cwd) else path
