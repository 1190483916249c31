"""Finds a title in a message that has none."""

import re

_MAX_TITLE = 160
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)\s+(?=[A-Z`])|(?<=[。！？])(?=.)")


def title_and_rest(message: str) -> tuple[str, str]:
    """The first sentence, and what follows it. When that sentence has to be cut, the rest is the whole message."""
    message = message.replace("\r\n", "\n").strip()
    first_line = message.partition("\n")[0]
    sentence = _SENTENCE_END.split(first_line, maxsplit=1)[0]
    if len(sentence) > _MAX_TITLE:
        return f"{sentence[:_MAX_TITLE].rsplit(' ', 1)[0]}…", message
    return " ".join(sentence.split()), message[len(sentence) :].strip()
