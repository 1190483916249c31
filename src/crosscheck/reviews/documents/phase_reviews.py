"""A phase review as the REVIEWS.md that planners read."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct

from crosscheck.engine.wording import names, paragraphs
from crosscheck.reviews.documents.markdown_text import code, inline
from crosscheck.reviews.documents.phrases import advice, doubt
from crosscheck.reviews.finding import Claim, Finding, Report, Severity, Stance
from crosscheck.reviews.merging.merge import merge
from crosscheck.reviews.result import Review, Seat

_LEVELS = {Severity.CRITICAL: "HIGH", Severity.HIGH: "HIGH", Severity.MEDIUM: "MEDIUM"}
_SPELLINGS = {
    "opencode": "OpenCode",
    "openai": "OpenAI",
    "openrouter": "OpenRouter",
    "deepseek": "DeepSeek",
    "xai": "xAI",
}
_SPELLINGS |= {"gemini-cli": "Gemini CLI", "lm_studio": "LM Studio", "llama_cpp": "llama.cpp"}
_NOT_TEXT_IN_YAML = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"}


class Header(Struct, frozen=True):
    phase: str
    reviewed_at: str
    lanes: Mapping[str, str]
    """The lane that each reviewer instance runs."""


def phase_reviews(review: Review, header: Header) -> str:
    notice = f"> **This review is incomplete.** {inline(review.summary)}" if review.verdict == "incomplete" else ""
    return paragraphs(
        f"{_frontmatter(review, header)}\n# Cross-AI Plan Review — Phase {header.phase}",
        notice,
        *(_section(seat, review, header.lanes) for seat in review.reviews),
        _consensus(review),
    )


def _frontmatter(review: Review, header: Header) -> str:
    seats = review.reviews
    plans = (path.rpartition("/")[2] for path in review.coverage.reviewed)
    is_number = re.fullmatch(r"\d+(\.\d*[1-9])?", header.phase)  # YAML would read 2.10 as 2.1
    lines = [
        f"phase: {header.phase if is_number else _quoted(header.phase)}",
        f"reviewers: {_flow(seat.reviewer for seat in seats)}",
        f"reviewed_at: {header.reviewed_at}",
        f"plans_reviewed: {_flow(plans)}",
        "models:",
        *(f"  {_scalar(seat.reviewer)}: {_quoted(seat.model or 'unknown')}" for seat in seats),
        "model_sources:",
        *(f"  {_scalar(seat.reviewer)}: {_quoted(seat.model_source)}" for seat in seats),
        *(["trimmed_reviewers:"] if any(seat.trimmed for seat in seats) else []),
    ]
    for seat in seats:
        if seat.trimmed:
            lines += [
                f"  {_scalar(seat.reviewer)}:",
                f"    budget: {seat.trimmed.budget}",
                f"    estimated_tokens: {seat.trimmed.estimated_tokens}",
                f"    omitted: {_flow(seat.trimmed.omitted)}",
                f"    project_md_shrunk: {json.dumps('project' in seat.trimmed.shortened)}",
            ]
    return "\n".join(["---", *lines, "---"])


def _flow(items: Iterable[str]) -> str:
    return f"[{', '.join(map(_scalar, items))}]"


def _scalar(text: str) -> str:
    is_word = re.fullmatch(r"[A-Za-z][\w.-]*|[\w.-]+\.md", text, re.ASCII) and not text.startswith("-")
    return text if is_word and text.lower() not in _NOT_TEXT_IN_YAML else _quoted(text)


def _quoted(text: str) -> str:
    """JSON's strings are YAML's, except that YAML spells what lies beyond 16 bits in one piece and limits a key."""
    escaped = (
        c if c.isprintable() or c.isascii() else f"\\U{ord(c):08x}" for c in json.dumps(text[:150], ensure_ascii=False)
    )
    return "".join(escaped).replace("\x7f", "\\x7f").replace("<!--", "\\x3c!--")


def _section(seat: Seat, review: Review, lanes: Mapping[str, str]) -> str:
    provider, _, model = seat.reviewer.partition(":")
    lane = lanes.get(provider, provider)
    detail = f" ({inline(seat.reviewer)})" if model or lane != provider else ""
    title = f"## {inline(_SPELLINGS.get(lane, lane.title()))} Review{detail}"
    own = [(f, source) for f in review.findings for source in f.sources if source.reviewer == seat.reviewer]
    concerns = [_concern(finding, source.severity, source.title) for finding, source in own]
    if seat.status != "success":
        reason = f"**No review** ({seat.status.replace('_', ' ')}): {inline(seat.error or '')}"
        return paragraphs(title, reason, _list("### Concerns", concerns) if concerns else "")
    return paragraphs(
        title,
        f"### Summary\n\n{inline(seat.summary) or 'None given.'}",
        _list("### Strengths", map(inline, seat.strengths)),
        _list("### Concerns", concerns),
        _list("### Suggestions", map(inline, seat.suggestions)),
        f"### Risk Assessment\n\n{_level(seat.risk) if seat.risk else 'Not given.'}",
    )


def _consensus(review: Review) -> str:
    agreed = [finding for finding in review.open_findings if len(finding.raisers) > 1]
    divergent = [f for f in review.open_findings if len(f.raisers) == 1 or f.contradiction or f.status == "contested"]
    return paragraphs(
        "## Consensus Summary",
        inline(advice(review) or review.summary),
        _list("### Agreed Strengths", _agreed_strengths(review.reviews)),
        _list("### Agreed Concerns", (f"{_concern(f, f.severity, f.title)} ({_named(f.raisers)})" for f in agreed)),
        _list("### Divergent Views", map(_divergence, divergent)),
    )


def _concern(finding: Finding, severity: Severity, title: str) -> str:
    place = f"{finding.file.rpartition('/')[2]}:{finding.line or '?'}" if finding.file else ""
    aside = doubt(finding)
    parts = [
        f"**{_level(severity)}**" if finding.open else f"Set aside ({aside}):",
        inline(title.rstrip(".") + "."),
        f"({code(place)}, {finding.id})" if place else f"({finding.id})",
        inline(finding.explanation),
        inline(finding.recommendation) and f"Fix: {inline(finding.recommendation)}",
    ]
    return " ".join(filter(None, parts))


def _divergence(finding: Finding) -> str:
    raisers = finding.raisers
    views = [f"Raised {'only ' if len(raisers) == 1 else ''}by {_named(raisers)}."]
    for vote in finding.votes:
        stance = "was unsure" if vote.vote is Stance.UNSURE else f"{vote.vote} it"
        views.append(f"{inline(vote.reviewer)} {stance}: {inline(vote.reason)}")
    views += [inline(finding.contradiction)] if finding.contradiction else []
    return f"**{_level(finding.severity)}** {inline(finding.title)} ({finding.id}). {' '.join(views)}"


def _agreed_strengths(seats: Sequence[Seat]) -> list[str]:
    groups = merge(
        Report(
            claim=Claim(title=text, severity=Severity.INFO), reviewer=seat.reviewer, index=index, voice=seat.reviewer
        )
        for seat in seats
        for index, text in enumerate(seat.strengths)
    )
    return [
        f"{inline(group.lead.claim.title)} ({_named(sorted(group.voices))})"
        for group in groups
        if len(group.voices) > 1
    ]


def _named(reviewers: Iterable[str]) -> str:
    return inline(names(reviewers))


def _level(severity: Severity) -> str:
    return _LEVELS.get(severity, "LOW")


def _list(heading: str, items: Iterable[str]) -> str:
    return f"{heading}\n\n" + ("\n".join(f"- {item}" for item in items) or "None.")
