"""Findings as Markdown."""

import textwrap
from urllib.parse import quote

from crosscheck.engine.wording import paragraphs, shortened
from crosscheck.reviews.documents import phrases
from crosscheck.reviews.documents.markdown_text import code, code_block, inline, prose
from crosscheck.reviews.finding import Finding, Proof
from crosscheck.reviews.result import Review

_MAX_PHRASE = 300


def finding_markdown(finding: Finding, files_url: str = "") -> str:
    """One finding beside its code, under a level-4 heading. Its place is a link if `files_url` says where files are."""
    return paragraphs(
        f"#### {finding.severity.upper()} · {inline(finding.title)}",
        f"{_place(finding, files_url)} · {inline(phrases.standing(finding))} · {code(finding.id)}",
        _code(finding),
        prose(finding.explanation),
        prose(finding.recommendation, "**Fix:**"),
        *(prose(text, f"**{inline(label)}**:") for label, text in phrases.remarks(finding)),
        "\n".join(f"- {inline(other)}" for other in phrases.other_places(finding)),
        _proof(finding.proof) if finding.proof else "",
    )


def folded(title: str, *parts: str) -> str:
    """`title` is our own text."""
    return paragraphs(f"<details><summary>{title}</summary>", *parts, "</details>")


def _proof(proof: Proof) -> str:
    label, said = phrases.proof_words(proof)
    shown = [paragraphs(inline(caption), code_block(text)) for caption, text in phrases.exhibits(proof)]
    return paragraphs(f"**{label}:** {inline(said)}", folded("The script and its output", *shown) if shown else "")


def finding_line(finding: Finding, files_url: str = "") -> str:
    title = inline(shortened(finding.title, _MAX_PHRASE))
    return f"**{finding.severity}** {_place(finding, files_url)} {title} ({code(finding.id)})"


def follow_ups(review: Review) -> str:
    """A whole file: the open findings as to-dos, in the order in which to fix them."""
    tasks = [f"- [ ] Review again. This review is incomplete: {inline(review.summary)}"]
    tasks = tasks if review.verdict == "incomplete" else []
    for finding in phrases.in_fix_order(review):
        tasks.append(f"- [ ] {finding_line(finding)}")
        tasks += ["  - Contested: decide first whether it is real."] if finding.status == "contested" else []
        tasks += [f"  - Fix: {fix}"] if (fix := inline(finding.recommendation)) else []
    facts = [phrases.verdict_words(review), review.target, *phrases.effort(review)[:1]]
    facts += [f"tests: {review.test_execution.outcome.replace('_', ' ')}"] if review.test_execution else []
    return paragraphs("# Follow-ups", inline(" · ".join(facts)), "\n".join(tasks) or "Nothing to do.") + "\n"


def _place(finding: Finding, files_url: str) -> str:
    shown = code(shortened(phrases.place(finding.file, finding.line), _MAX_PHRASE))
    # A model can name any path. Only one in which its code was found is certain to lie under `files_url`.
    if not (files_url and finding.file and finding.code):
        return shown
    return f"[{shown}]({files_url}/{quote(finding.file, errors='replace')}#L{finding.line or 1})"


def _code(finding: Finding) -> str:
    if not finding.code:
        return code_block(finding.quote) if finding.quote.strip() else ""
    width = max(len(str(line.line)) for line in finding.code)
    texts = textwrap.dedent("\n".join(line.text.expandtabs(4).replace("\n", " ") for line in finding.code))
    rows = [
        f"{line.mark} {'' if line.mark == '-' else line.line:>{width}} │ {text}"
        for line, text in zip(finding.code, texts.split("\n"), strict=True)
    ]
    return code_block("\n".join(rows), "diff")
