"""The `findings` operation in the terminal."""

from crosscheck.render.finding_text import show_finding
from crosscheck.render.page import Page
from crosscheck.render.tools.footer import show_warnings
from crosscheck.reviews.documents.phrases import place
from crosscheck.reviews.finding import Finding
from crosscheck.tools.reviewing.findings import FindingList


def show_findings(page: Page, result: FindingList) -> None:
    if result.action == "list":
        _list(page, result)
    else:
        show_finding(page, result.findings[0])
    page.gap()
    if result.shared_in:
        page.paragraph(f"Recorded in {result.shared_in}. It applies to others once it is in their base branch.")
    if result.action != "show" and result.reviewers:
        weights = (f"{each.provider} {each.weight:.2f} ({each.wins}–{each.losses})" for each in result.reviewers)
        page.paragraph(", ".join(weights), "dim", lead=("Weights (accepted–dismissed): ", "dim"))
    show_warnings(page, result.warnings)


def _list(page: Page, result: FindingList) -> None:
    if not result.findings:
        page.paragraph("No findings. `crosscheck review` makes them, and --all includes those of earlier reviews.")
    width = max((len(_state(finding)) for finding in result.findings), default=0)
    for finding in result.findings:
        style = "" if finding.open else "dim"
        columns = f"  {finding.severity:<8}  {_state(finding):<{width}}  "
        start = (finding.id, "bold"), (columns, style), (place(finding.file, finding.line), "link")
        # A pipe keeps one finding to a line, for grep.
        if page.colour and sum(len(text) for text, _ in start) + len(f"  {finding.title}") > page.width:
            page.line(*start)
            page.paragraph(finding.title, style, indent=len(finding.id) + 2)
        else:
            page.line(*start, (f"  {finding.title}", style))
    if result.total > len(result.findings):
        page.line((f"and {result.total - len(result.findings):,} more (--limit)", "dim"))


def _state(finding: Finding) -> str:
    if finding.since_last == "fixed":
        return "fixed"
    return finding.decision or (finding.status if finding.open or finding.status == "rejected" else "set aside")
