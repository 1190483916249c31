"""Turns parsed JSON into typed values, or says where it does not fit."""

from typing import TypeVar

import msgspec

from crosscheck.errors import invalid_argument

T = TypeVar("T")


def shaped(data: object, shape: type[T], format_name: str) -> T:
    try:
        return msgspec.convert(_tidy(data), shape, strict=False)
    except msgspec.ValidationError as error:
        raise invalid_argument(
            f"This is not valid {format_name}: {error}.", "Correct that value, or have the tool write the file again."
        ) from None


def _tidy(data: object) -> object:
    """Tools write `null` for what they leave out, and some cut text in the middle of a surrogate pair."""
    if isinstance(data, str):
        return data if data.isascii() else data.encode(errors="replace").decode()
    if isinstance(data, dict):
        return {_tidy(key): _tidy(value) for key, value in data.items() if value is not None}
    return [_tidy(each) for each in data] if isinstance(data, list) else data
