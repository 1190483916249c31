"""One finding in the terminal, beside its code."""

from crosscheck.engine.wording import names
from crosscheck.render.page import Page, Span
from crosscheck.reviews.finding import Finding, Severity, Stance, Verification

_INDENT = 6
_OUT_OF_SCOPE = "not about this change"
_SEVERITY_LABELS = {
    Severity.CRITICAL: ("CRIT", "bad bold badge"),
    Severity.HIGH: ("HIGH", "bad bold"),
    Severity.MEDIUM: ("MED", "worry bold"),
    Severity.LOW: ("LOW", "note bold"),
    Severity.INFO: ("INFO", "bold"),
}
_STATUS_STYLES = {"confirmed": "good", "contested": "worry"}
_MARK_STYLES = {"+": "good", "-": "bad", " ": "dim"}


def show_finding(page: Page, finding: Finding) -> None:
    label, style = _SEVERITY_LABELS[finding.severity]
    start: list[Span] = [(label, style), " " * (_INDENT - len(label)), (place(finding.file, finding.line), "link")]
    if _INDENT + len(place(finding.file, finding.line)) + len(finding.title) + 10 <= page.width:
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
    if finding.decision:
        page.paragraph(
            finding.reason or "no reason given", indent=_INDENT, lead=(f"{finding.decision.title()}: ", "bold")
        )
    for source in finding.sources:
        if source.file != finding.file or abs((source.line or 0) - (finding.line or 0)) > 2:
            page.paragraph(f"also at {place(source.file, source.line)}: {source.title}", "dim", indent=_INDENT)


def _provenance(finding: Finding) -> list[str]:
    facts = [finding.since_last.replace("_", " ")] if finding.since_last else []
    facts += [f"raised by {names(source.reviewer for source in finding.sources)}"]
    for stance in Stance:
        if voters := [vote.reviewer for vote in finding.votes if vote.vote is stance]:
            facts.append(f"{names(voters)} unsure" if stance is Stance.UNSURE else f"{stance} by {names(voters)}")
    if finding.verification is Verification.OUT_OF_SCOPE:
        facts.append(_OUT_OF_SCOPE)
    elif finding.verification is Verification.UNVERIFIED:
        facts.append("not verified against the code" if finding.open else _unverified(finding))
    return facts


def doubt(finding: Finding) -> str:
    if finding.status in ("rejected", "dismissed"):
        return finding.status
    if finding.verification is Verification.OUT_OF_SCOPE:
        return _OUT_OF_SCOPE
    return _unverified(finding)


def _unverified(finding: Finding) -> str:
    return "its quote is not in the code" if finding.quote else "quotes no code"


def _code(page: Page, finding: Finding) -> None:
    width = max((len(str(line.line)) for line in finding.code), default=0)
    texts = [line.text.expandtabs(4) for line in finding.code]
    margin = min((len(text) - len(text.lstrip()) for text in texts if text.strip()), default=0)
    for line, text in zip(finding.code, texts, strict=True):
        number = "" if line.mark == "-" else line.line
        gutter: list[Span] = [(f"{number:>{width}} ", "dim"), (line.mark, _MARK_STYLES[line.mark]), ("│ ", "dim")]
        page.line(" " * _INDENT, *gutter, (text[margin:], "link"))


def place(file: str | None, line: int | None) -> str:
    return f"{file}:{line}" if file and line else file or "(no file)"
