"""Untrusted text inside Markdown, where it must stay text: in CommonMark, and in what GitHub adds to it."""

import itertools
import re
from collections.abc import Iterator

from crosscheck.engine.wording import printable

_CODE_SPAN = re.compile(r"(?<!`)(`{1,3})(?!`)(.+?)(?<!`)\1(?!`)")
_FENCED = re.compile(r"(?m)^ {0,3}```[\w+#-]* *\n((?:.*\n){1,200}?) {0,3}``` *$")
# Mentions, references, addresses, maths and emoji. GitHub finds these after it has undone escapes, but not in code.
_FOUND_BY_GITHUB = re.compile(r"@.|#\d|gh-\d|://|www\.|\$|:[\w+-]+:", re.IGNORECASE)
# A pipe ends a table's cell even inside a code span, and programs find comments without parsing the Markdown.
_NEVER_IN_CODE = re.compile(r"( ?(?:[|`]|<!--)+ ?)")
_MARKUP = re.compile(r"[\\`*\[\]<>|~]|&(?=[#\w])|(?<=<)!|(?<![^ ])#|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_START = re.compile(r"^(?=[-+=:])|^\d+(?=[.)](?: |$))")
# GitHub counts a fence's length only up to 255, so a longer run would close any fence.
_LONGEST_RUN = "`" * 200


def inline(text: str) -> str:
    """One line that is safe in a paragraph, a heading, a list item or a table's cell. Code spans stay code."""
    runs = itertools.groupby((piece for piece in _pieces(_one_line(text)) if piece[1]), key=lambda piece: piece[0])
    return _joined((code if is_code else _escaped)("".join(part for _, part in run)) for is_code, run in runs)


def code(text: str) -> str:
    """As `inline`, for text that is all code, such as a path."""
    parts = _NEVER_IN_CODE.split(_one_line(text))
    return "".join(_escaped(part) if number % 2 else f"`{part}`" for number, part in enumerate(parts) if part)


def code_block(text: str, language: str = "") -> str:
    """Indented by a space, which Markdown takes off again, so that a search for `^#` or `^<!--` is not fooled."""
    text = printable(text).strip("\n").replace(_LONGEST_RUN, f"{_LONGEST_RUN} ")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return "\n".join(f" {line}" for line in [fence + language, *text.split("\n"), fence])


def prose(text: str, lead: str = "") -> str:
    """Longer text, with its paragraphs and fenced code kept. `lead` is our own Markdown, to start it with."""
    blocks = [lead]
    for number, part in enumerate(_FENCED.split(printable(text))):
        found = [code_block(part)] if number % 2 else [inline(paragraph) for paragraph in part.split("\n\n")]
        blocks += found if number else [f"{blocks.pop()} {found[0]}".strip(), *found[1:]]
    return "\n\n".join(filter(None, blocks)) if text.strip() else ""


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())


def _pieces(line: str) -> Iterator[tuple[bool, str]]:
    """Each piece of the line, and whether to show it as code."""
    parts = _CODE_SPAN.split(line)
    for plain, span in itertools.zip_longest(parts[::3], parts[2::3], fillvalue=""):
        for word in re.split("( )", plain):
            if _FOUND_BY_GITHUB.search(word):
                start, end = len(word) - len(word.lstrip("(\"'")), len(word.rstrip(".,;:!?)\"'"))
                yield from ((False, word[:start]), (True, word[start:end]), (False, word[end:]))
            else:
                yield False, word
        yield True, span.strip()


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def _joined(parts: Iterator[str]) -> str:
    return _BLOCK_START.sub(r"\g<0>\\", "".join(parts).strip())
