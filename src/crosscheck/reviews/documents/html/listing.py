"""A finding's code, with the lines around it."""

from markupsafe import Markup, escape

from crosscheck.reviews.finding import Finding

_CHANGES = {"+": "added", "-": "removed"}


def listing_of(finding: Finding) -> Markup:
    """Written here and not in a template, since a long report has ten thousand of these rows."""
    # A removed line bears the number of the line after it, so on a tie the quoted lines stay first.
    lines = [*((line, " cited") for line in finding.code), *((line, "") for line in finding.context)]
    lines.sort(key=lambda pair: pair[0].line)
    texts = [line.text.expandtabs(4) for line, _ in lines]
    margin = min((len(text) - len(text.lstrip(" ")) for text in texts if text.strip()), default=0)
    return Markup(
        "".join(
            f'<div class="line {_CHANGES.get(line.mark, "same")}{cited}">'
            f"<span>{'' if line.mark == '-' else line.line}</span><code>{escape(text[margin:])}</code></div>"
            for (line, cited), text in zip(lines, texts, strict=True)
        )
    )
