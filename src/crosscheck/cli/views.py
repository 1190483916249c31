"""What the command line adds to each operation: its text view, its output options and its exit code."""

from collections.abc import Callable, Mapping
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from msgspec import Struct

from crosscheck.errors import CrosscheckError
from crosscheck.render import as_json
from crosscheck.render.page import Page, inert
from crosscheck.render.tools.outline import show_result
from crosscheck.tools import catalog

if TYPE_CHECKING:
    from crosscheck.reviews.result import Review

Options = Mapping[str, Any]

EXIT_INCOMPLETE = 1
EXIT_NEGATIVE = 4
_EXIT_CODES = {"ok": 0, "incomplete": EXIT_INCOMPLETE, "negative": EXIT_NEGATIVE}


class View(Struct, frozen=True):
    show: Callable[[Page, Any, Options], None]
    exit_code: Callable[[Any, Options], int] = lambda result, options: 0
    options: Callable[[], list[click.Option]] = list
    document: Callable[[Any, Options], str | None] = lambda outcome, options: None
    """The result, or the error that took its place, in the `--format` asked for. None leaves it to `show`."""
    afterwards: Callable[[Any, Options], None] = lambda result, options: None
    argument_hint: str = ""
    """Follows the error about a positional argument's value."""


def _review_options() -> list[click.Option]:
    from crosscheck.reviews.finding import Severity

    severities = click.Choice([severity.value for severity in Severity], case_sensitive=False)
    return [
        click.Option(["--fail-on"], type=severities, help="Exit with 4 if an open finding is this severe or worse."),
        click.Option(["--show-all"], is_flag=True, help="Also show the findings that were set aside, in full."),
        click.Option(["--format"], type=click.Choice(["text", "json", *_DOCUMENTS]), help="How to print the result."),
        click.Option(["--open-html"], is_flag=True, help="Open the report in your browser."),
    ]


def _show_review(page: Page, review: "Review", options: Options) -> None:
    from crosscheck.render.review_text import show_review

    show_review(page, review, show_all=options["show_all"], cwd=Path.cwd())


def _markdown(review: "Review") -> str:
    from crosscheck.reviews.documents.comment import comment

    return inert(comment(review))


def _sarif(review: "Review") -> str:
    from crosscheck.reviews.documents.sarif import sarif_log

    return as_json.for_stdout(sarif_log(review))


def _github(review: "Review") -> str:
    from crosscheck.reviews.documents.github import annotations

    return annotations(review)


_DOCUMENTS = {"markdown": _markdown, "sarif": _sarif, "github": _github}


def _review_document(outcome: "Review | CrosscheckError", options: Options) -> str | None:
    write = _DOCUMENTS.get(options.get("format") or "")
    if write is None:
        return None
    if isinstance(outcome, CrosscheckError):
        from crosscheck.reviews.result import unreviewed

        kind = "merge" if "files" in options else options["kind"] or "code"
        outcome = unreviewed(kind, str(outcome))
    return write(outcome)


def _open_report(review: "Review", options: Options) -> None:
    if not options.get("open_html"):
        return
    import webbrowser

    report = Path(review.run_dir, "index.html").absolute()
    if not report.is_file():
        click.echo("This run wrote no report to open.", err=True)
    elif not webbrowser.open(report.as_uri()):
        click.echo(inert(f"No browser was found. The report is {report}"), err=True)


def _review_exit_code(review: "Review", options: Options) -> int:
    from crosscheck.reviews.finding import Severity
    from crosscheck.reviews.verdict import any_reaches

    if options.get("fail_on") and any_reaches(review.findings, Severity(options["fail_on"])):
        return EXIT_NEGATIVE
    incomplete = review.outcome == "incomplete"
    named = options.get("providers") or options.get("files")
    return EXIT_INCOMPLETE if incomplete or (named and any(seat.failure for seat in review.reviews)) else 0


_WHAT_TO_REVIEW = "For a branch use --base, for a commit --commit, for some files --path, and for a plan --plan-file."
_REVIEW = View(_show_review, _review_exit_code, _review_options, _review_document, _open_report, _WHAT_TO_REVIEW)


def view_of(operation: str) -> View:
    if operation in ("review", "merge"):
        return _REVIEW
    module = f"crosscheck.render.tools.{catalog.entries()[operation].module.rpartition('.')[2]}"
    show = getattr(import_module(module) if find_spec(module) else None, f"show_{operation}", show_result)
    return View(lambda page, result, options: show(page, result), lambda result, options: _EXIT_CODES[result.outcome])
