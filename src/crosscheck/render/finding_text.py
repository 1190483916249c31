"""One finding in the terminal, beside its code."""

from crosscheck.render.page import Page, Span
from crosscheck.reviews.documents.phrases import exhibits, other_places, place, proof_words, provenance, remarks
from crosscheck.reviews.finding import Finding, Proof, Severity

_INDENT = 6
_SEVERITY_LABELS = {
    Severity.CRITICAL: ("CRIT", "bad bold badge"),
    Severity.HIGH: ("HIGH", "bad bold"),
    Severity.MEDIUM: ("MED", "worry bold"),
    Severity.LOW: ("LOW", "note bold"),
    Severity.INFO: ("INFO", "bold"),
}
_STATUS_STYLES = {"confirmed": "good", "contested": "worry"}
_MARK_STYLES = {"+": "good", "-": "bad", " ": "dim"}


def show_finding(page: Page, finding: Finding, *, every_script: bool = True) -> None:
    label, style = _SEVERITY_LABELS[finding.severity]
    start: list[Span] = [(label, style), " " * (_INDENT - len(label)), (place(finding.file, finding.line), "link")]
    room = page.width - _INDENT - len(place(finding.file, finding.line)) - len(f"  {finding.id}")
    if len(f"  {finding.title}") <= room:
        page.line(*start, "  ", (finding.title, "bold"), right=(finding.id, "dim"))
    elif room >= 0:
        page.line(*start, right=(finding.id, "dim"))
        page.paragraph(finding.title, "bold", indent=_INDENT)
    else:  # a path is never broken or cut, so that it can be clicked
        page.line(*start)
        page.paragraph(f"{finding.title} ({finding.id})", "bold", indent=_INDENT)
    status = finding.status, _STATUS_STYLES.get(finding.status, "dim")
    page.paragraph("· " + " · ".join(provenance(finding)), "dim", indent=_INDENT, lead=(f"{status[0]} ", status[1]))
    _code(page, finding)
    page.paragraph(finding.explanation, indent=_INDENT)
    page.paragraph(finding.recommendation, indent=_INDENT, lead=("Fix: ", "bold"))
    for label, text in remarks(finding):
        page.paragraph(text, indent=_INDENT, lead=(f"{label}: ", "worry"))
    for other in other_places(finding):
        page.paragraph(other, "dim", indent=_INDENT)
    if finding.proof:
        _proof(page, finding.proof, every_script)


def show_listing(page: Page, text: str, indent: int) -> None:
    for line in text.split("\n"):
        page.line(" " * indent, ("│ ", "dim"), line)


def _proof(page: Page, proof: Proof, every_script: bool) -> None:
    (label, said), reproduced = proof_words(proof), proof.outcome == "reproduced"
    page.paragraph(said, indent=_INDENT, lead=(f"{label}: ", "alarm bold" if reproduced else "dim"))
    for caption, text in exhibits(proof) if reproduced or every_script else ():
        page.line(" " * _INDENT, (caption, "dim"))
        show_listing(page, text, _INDENT)


def _code(page: Page, finding: Finding) -> None:
    width = max((len(str(line.line)) for line in finding.code), default=0)
    texts = [line.text.expandtabs(4) for line in finding.code]
    margin = min((len(text) - len(text.lstrip()) for text in texts if text.strip()), default=0)
    for line, text in zip(finding.code, texts, strict=True):
        number = "" if line.mark == "-" else line.line
        gutter: list[Span] = [(f"{number:>{width}} ", "dim"), (line.mark, _MARK_STYLES[line.mark]), ("│ ", "dim")]
        page.line(" " * _INDENT, *gutter, (text[margin:], "link"))
