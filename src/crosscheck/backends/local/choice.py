"""Which of a server's models takes the seat."""

import re

from msgspec.structs import replace

from crosscheck.backends.local.product import CANNOT_CHAT, Model

# Not every server says what a model is for.
_EMBEDDING_NAME = r"(?i)embed|rerank|minilm|(?<![a-z0-9])(bge|gte|e5)-"


def candidates(models: list[Model], asked: str | None) -> list[Model]:
    """The one that was asked for; or else all, with those in memory first and then the largest."""
    if asked:
        named = [model for model in models if asked.lower() in map(str.lower, (model.name, *model.aliases))]
        return sorted(named, key=lambda model: model.name != asked)[:1]
    guessed = [
        replace(model, unfit=CANNOT_CHAT) if re.search(_EMBEDDING_NAME, model.name) else model for model in models
    ]
    return sorted(guessed, key=lambda model: (not model.loaded, -model.size, model.name))
