"""Models see each other as letters, so that no name carries weight and none favours its own family."""

import re
from collections.abc import Iterable, Sequence
from itertools import count, product
from string import ascii_uppercase

from crosscheck.backends.panelist import Panelist
from crosscheck.engine.answer import Answer
from crosscheck.engine.prompting import fence


class Speakers:
    def __init__(self, panel: Sequence[Panelist]) -> None:
        letters = ("".join(each) for size in count(1) for each in product(ascii_uppercase, repeat=size))
        self._letters = dict(zip(dict.fromkeys(each.name for each in panel), letters, strict=False))
        self.by_letter = {letter: name for name, letter in self._letters.items()}

    def letter(self, name: str) -> str:
        return self._letters[name]

    def quote(self, name: str, text: str, note: str = "") -> str:
        return fence(f"SPEAKER {self.letter(name)}{note}", text)

    def quote_all(self, answers: Iterable[Answer]) -> str:
        return "\n\n".join(
            self.quote(each.provider, each.response, f" ROUND {each.round}" if each.round else "")
            for each in answers
            if each.response
        )

    def names(self, said: Iterable[str], among: Iterable[str]) -> list[str]:
        """Who a model means by these letters. Anyone who is not `among` those that spoke is left out."""
        letters = (re.sub(r"^SPEAKER\s+", "", each.strip().upper()) for each in said)
        meant = {self.by_letter.get(letter) for letter in letters}
        return [name for name in dict.fromkeys(among) if name in meant]
