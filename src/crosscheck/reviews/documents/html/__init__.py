"""A review as one offline page. Importing this package is free; the first report, or `warm_up`, pays for the rest."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from crosscheck.reviews.result import Review


def report_html(review: "Review") -> str:
    from crosscheck.reviews.documents.html.page import render

    return render(review)


def warm_up() -> None:
    """Loads the libraries and compiles the templates. A report that is asked for meanwhile waits for it to end."""
    import crosscheck.reviews.documents.html.page  # noqa: F401
