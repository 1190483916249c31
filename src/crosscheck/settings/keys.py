"""Settings by their dotted keys."""

import re
from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from typing import Any

from msgspec import inspect

from crosscheck.errors import CrosscheckError, invalid_argument
from crosscheck.settings.environment import Environment
from crosscheck.settings.mistakes import all_keys, as_written, did_you_mean, type_under
from crosscheck.settings.model import Settings

Key = tuple[str, ...]

_NAMES_COMPARED = 10
_PART = r"""(?:"([^"]+)"|([^."\s]+))"""


def parse_key(text: str) -> Key:
    if not re.fullmatch(rf"{_PART}(?:\.{_PART})*", text) or not text.isprintable():
        raise invalid_argument(f"{text!r} is not a key.", "Write it like review.judge.")
    return tuple(quoted or bare for quoted, bare in re.findall(_PART, text))


def dotted(key: Key) -> str:
    return ".".join(map(as_written, key))


def leaves(table: Mapping[str, Any], above: Key = ()) -> Iterator[tuple[Key, Any]]:
    for name, value in table.items():
        if isinstance(value, Mapping):
            yield from leaves(value, (*above, name))
        else:
            yield (*above, name), value


def type_of(key: Key) -> inspect.Type:
    """What the key holds when it is set."""
    kind = inspect.type_info(Settings)
    for name in key:
        if (found := type_under(kind, name)) is None:
            raise _no_such_key(key)
        kind = found
    return kind


def _no_such_key(key: Key) -> CrosscheckError:
    known = list(all_keys(inspect.type_info(Settings)))
    guess = did_you_mean(next((each for each in known if each.endswith(f".{key[-1]}")), dotted(key)), known)
    return invalid_argument(
        f"There is no setting called {dotted(key)}.", guess or "`crosscheck config show` lists every key."
    )


def tables_by_provider(settings: Settings) -> Mapping[Key, Mapping[str, object]]:
    review = settings.review
    return {
        ("models",): settings.models,
        ("rate_limits",): settings.rate_limits,
        ("review", "models"): review.models,
        ("review", "effort"): review.effort,
        ("review", "max_prompt_tokens_per_reviewer"): review.max_prompt_tokens_per_reviewer,
    }


def misspelt_providers(
    settings: Settings, priced: Collection[str], known: Collection[str], env: Environment
) -> Iterator[str]:
    """Only near misses: a shared file may name a colleague's endpoint, and other programs have `_MODEL` variables."""
    places = {dotted(key): table for key, table in tables_by_provider(settings).items()}
    for place, names in (*places.items(), ("the pricing file", priced)):
        unknown = (name for name in names if name not in known and not env.get(f"{name.upper()}_MODEL"))
        for name in islice(unknown, _NAMES_COMPARED):
            if guess := did_you_mean(name, known):
                yield f"{name[:80]!r} in {place} is no provider's name, so it has no effect. {guess}"
