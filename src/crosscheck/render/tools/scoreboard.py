"""`scoreboard` in the terminal."""

from crosscheck.engine.wording import count_of
from crosscheck.render.page import Page
from crosscheck.render.tools.answers import show_heading
from crosscheck.render.tools.columns import local_time, show_table
from crosscheck.render.tools.footer import show_warnings
from crosscheck.store.activity import Standing
from crosscheck.tools.records.scoreboard import Scoreboard

_HEAD = "provider", "weight", "wins", "losses", "abstains", "delegated", "refused", "last"


def show_scoreboard(page: Page, result: Scoreboard) -> None:
    if result.providers:
        show_table(page, _HEAD, [_row(each) for each in result.providers])
        page.gap()
    if not any(each.wins or each.losses for each in result.providers):
        page.paragraph(
            "No wins or losses yet. They come from `bench`, `solve`, and findings that you accept or dismiss."
        )
    if result.recent_events:
        show_heading(page, "Latest", style="bold")
    for event in result.recent_events:
        what = f"  {event.provider}: {event.event.replace('_', ' ')}  "
        page.line((local_time(event.at), "dim"), what, (event.about or "", "dim"))
    page.gap()
    show_warnings(page, result.warnings)
    totals = result.totals
    counts = {
        "session": totals.sessions,
        "claim": totals.claims,
        "link": totals.claim_links,
        "delegation": totals.delegations,
    }
    page.paragraph(" · ".join(count_of(number, noun) for noun, number in counts.items()), "dim")


def _row(each: Standing) -> tuple[object, ...]:
    figures = each.wins, each.losses, each.abstains, each.delegations_accepted, each.delegations_refused
    return each.provider, f"{each.weight:.2f}", *figures, local_time(each.last_at)
