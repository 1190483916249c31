"""Fills the templates. All set-up happens on import, where Python's own lock makes it happen once across threads."""

import base64
import hashlib
from functools import partial
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from crosscheck.engine import wording
from crosscheck.reviews.documents import phrases
from crosscheck.reviews.documents.html import cards, filters, grid, headline, listing, outline, prose
from crosscheck.reviews.result import Review
from crosscheck.version import VERSION

_HERE = Path(__file__).parent


def _inlined(*names: str) -> Markup:
    return Markup("".join((_HERE / "static" / name).read_text(encoding="utf-8") for name in names))


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


_STYLE = _inlined("theme.css", "verdict.css", "findings.css", "sections.css", "print.css")
_SCRIPT = _inlined("filters.js", "navigation.js", "highlight.js", "theme.js")
# The second line of defence: were some text ever to become markup, it could run nothing and fetch nothing.
_POLICY = Markup(
    f"default-src 'none'; style-src {_digest(_STYLE)}; script-src {_digest(_SCRIPT)}; img-src data:; "
    "base-uri 'none'; form-action 'none'"
)

_templates = Environment(
    loader=FileSystemLoader(_HERE / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
    optimized=False,  # folding constants costs more than one report saves
)
_templates.filters.update(
    prose=prose.blocks,
    inline=prose.inline,
    duration=wording.duration,
    cost=wording.cost,
    dollars=wording.dollars,
    count_of=wording.count_of,
    number="{:,}".format,
    spoken=lambda word: word.replace("_", " "),
    path_as_url=partial(quote, errors="replace"),
)
_templates.globals.update(
    style=_STYLE,
    script=_SCRIPT,
    policy=_POLICY,
    version=VERSION,
    place=phrases.place,
    tags_of=cards.tags_of,
    other_accounts=cards.other_accounts,
    provenance=phrases.provenance,
    proof_words=phrases.proof_words,
    exhibits=phrases.exhibits,
    listing_of=listing.listing_of,
    states_of=filters.states_of,
)
for _name in _templates.list_templates(extensions=["html"]):
    _templates.get_template(_name)


def render(review: Review) -> str:
    piles = cards.piles_of(review)
    page = _templates.get_template("report.html").render(
        review=review,
        headline=headline.headline_of(review),
        outline=outline.outline_of(review),
        piles=piles,
        choices=filters.choices_in(piles),
        grid=grid.grid_of(review),
    )
    # Once, over the whole page, so that no field can be forgotten. What it puts in holds no markup.
    return wording.printable(page)
