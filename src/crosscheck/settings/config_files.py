"""Reads the TOML and JSON files that people write. Whatever is wrong with one is an error that names it."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from crosscheck.errors import CrosscheckError, ErrorCode
from crosscheck.settings.mistakes import diagnose

MAX_CONFIG_BYTES = 1_000_000

# tomllib's time and memory grow with the square of a key's length.
_LONG_KEY = r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){32}"""
_SLIPS = {
    r"^\s*```": "Remove the lines with ```.",
    "\xa0": "Replace the no-break space on that line.",
    r"\r.": "Save it with LF or CRLF line endings.",
    r"^\s*[}\]],?\s*$": "Look for a comma too many before that.",
    "[“”‘’]": "Use straight quotes.",
    r"[A-Za-z]:\\(?!\\)": "Write the path with forward slashes.",
    r"^\s*(//|/\*)": "JSON has no comments, and those of TOML start with #.",
    r"=\s*(True|False)\b": "Write true and false in lower case.",
    r"=[\s\[]*+(?!true|false)[A-Za-z~/]": "Put text in quotes.",
}

T = TypeVar("T")


def read_config_file(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_CONFIG_BYTES + 1)
    except OSError as error:
        raise invalid_file(str(path), error.strerror or str(error)) from error


def decode_json(name: str, content: bytes) -> Any:
    return _decode(name, content, json.loads)


def decode_toml(name: str, content: bytes) -> Any:
    return _decode(name, content, _load_toml)


def convert(name: str, data: object, model: type[T], page: str = "configuration") -> T:
    """`page` is the one in docs/ that describes the file."""
    try:
        return msgspec.convert(data, model)
    except msgspec.ValidationError as error:
        raise invalid_file(name, *diagnose(error, data, model), page=page) from error


def invalid_file(name: str, reason: str, remedy: str | None = None, *, page: str = "configuration") -> CrosscheckError:
    remedy = remedy or f"Correct it; docs/{page}.md lists every key."
    return CrosscheckError(ErrorCode.CONFIG_INVALID, f"Cannot use {name}: {reason}.", remedy)


def _decode(name: str, content: bytes, loads: Callable[[str], Any]) -> Any:
    if len(content) > MAX_CONFIG_BYTES:
        raise invalid_file(name, f"it is larger than {MAX_CONFIG_BYTES:,} bytes")
    try:
        return loads(text := content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise invalid_file(name, "it is not saved as UTF-8", "Save it again, in that encoding.") from error
    except RecursionError as error:
        raise invalid_file(name, "it is nested too deeply") from error
    except ValueError as error:
        raise invalid_file(
            name, str(error) if text.strip() else "it is empty", _usual_slip(str(error), text)
        ) from error


def _usual_slip(problem: str, text: str) -> str | None:
    found = re.search(r"line (\d+),? column", problem)
    line = text.split("\n")[int(found[1]) - 1] if found else ""
    return next((remedy for sign, remedy in _SLIPS.items() if re.search(sign, line)), None)


def _load_toml(text: str) -> Any:
    import tomllib  # most runs have no file to parse

    if re.search(_LONG_KEY, text):
        raise ValueError("a key in it has more than 32 parts")
    return tomllib.loads(text)
