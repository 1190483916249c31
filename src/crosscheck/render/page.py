"""Text for a terminal. Everything passes through here, so model and repository text can only ever be text."""

import re
import textwrap
from typing import TYPE_CHECKING

import click

from crosscheck.engine.wording import printable

if TYPE_CHECKING:
    from markdown_it.token import Token

Span = str | tuple[str, str]
"""Text, with the name of a style or without one."""

_COLOURS = {"bad": "red", "worry": "yellow", "good": "green", "link": "cyan", "note": "blue", "alarm": "magenta"}
# What GitHub Actions and Azure Pipelines would obey in a log.
_LOG_COMMAND = re.compile(r"(?m)^(\s*:)(?=:)|(##(?:vso)?)(?=\[)")
_GLUE = "\N{NO-BREAK SPACE}"
_LONGEST_GLUED_FACT = 24
_LONGEST_GLUED_COMMAND = 48


def inert(text: str) -> str:
    return _defused(printable(text))


def _defused(text: str) -> str:
    return _LOG_COMMAND.sub(lambda match: f"{match[0]}\\", text)


class Page:
    def __init__(self, *, width: int, colour: bool) -> None:
        self.width = width
        self.colour = colour
        self._lines: list[str] = []

    def line(self, *spans: Span, right: Span = "") -> None:
        """One line; `right` goes at the right margin, where there is room."""
        parts = [_flattened(span) for span in spans]
        if right:
            used = sum(len(text) for text, _ in [*parts, _flattened(right)])
            parts += [(" " * max(self.width - used, 2), ""), _flattened(right)]
        if self.colour:
            self._lines.append("".join(_painted(inert(text), style) for text, style in parts))
        else:
            self._lines.append(inert("".join(text for text, _ in parts)).rstrip())

    def paragraph(self, text: str, style: str = "", *, indent: int = 0, lead: Span = "", hanging: bool = False) -> None:
        """Wrapped text, whose first line starts with `lead`. With `hanging`, the rest is indented as far."""
        taken = len(_flattened(lead)[0])
        width = max(self.width - indent, 20)
        lines = textwrap.wrap(
            _glued(" ".join(text.split()), width - taken),
            width,
            initial_indent=" " * taken,
            subsequent_indent=" " * taken * hanging,
            break_long_words=False,
            break_on_hyphens=False,
        )
        for number, wrapped in enumerate(lines):
            words = wrapped.lstrip().replace(_GLUE, " ")
            self.line(" " * indent, " " * taken * hanging if number else lead, (words, style))

    def headline(self, title: str, style: str, *facts: str) -> None:
        if facts:
            self.paragraph("· " + " · ".join(facts), lead=(f"{title} ", style))
        else:
            self.line((title, style))

    def verbatim(self, text: str) -> None:
        self._lines.append(inert(text))

    def markdown(self, text: str) -> None:
        """Rendered for a person; left as written for a pipe."""
        if not self.colour:
            self.verbatim(text)
            return
        from rich.console import Console
        from rich.markdown import Markdown

        console = Console(width=self.width, force_terminal=True, color_system="standard")
        # Markdown would drop anything that looks like an HTML tag, such as the <T> in List<T>.
        markdown = Markdown("", code_theme="ansi_dark", hyperlinks=False)
        markdown.parsed = _markdown_tokens(printable(text))
        with console.capture() as captured:
            console.print(markdown)
        self._lines.append(_defused(captured.get().rstrip()))

    def gap(self) -> None:
        if self._lines and self._lines[-1]:
            self._lines.append("")

    def __str__(self) -> str:
        return "\n".join(self._lines).rstrip()


def _glued(text: str, room: int) -> str:
    """Keeps on one line a `command to copy`, and each short fact of a list such as: 3 calls · 0.1 s."""

    def glue(words: str, longest: int) -> str:
        return words.replace(" ", _GLUE) if len(words) <= min(longest, room) else words

    if " · " in text:
        text = " · ".join(glue(fact, _LONGEST_GLUED_FACT) for fact in text.split(" · "))
    return re.sub(r"`[^`]*`", lambda command: glue(command[0], _LONGEST_GLUED_COMMAND), text)


def _markdown_tokens(text: str) -> "list[Token]":
    from markdown_it import MarkdownIt

    # Entities stay as written too: &#x202e; would otherwise come back as the character.
    return MarkdownIt("commonmark", {"html": False}).disable("entity").enable(["table", "strikethrough"]).parse(text)


def _flattened(span: Span) -> tuple[str, str]:
    text, style = (span, "") if isinstance(span, str) else span
    return printable(text).replace("\n", " ").expandtabs(4), style


def _painted(text: str, style: str) -> str:
    if not (text and style):
        return text
    words = style.split()
    colour = next((_COLOURS[word] for word in words if word in _COLOURS), None)
    return click.style(
        text, fg=colour, bold="bold" in words or None, dim="dim" in words or None, reverse="badge" in words or None
    )
