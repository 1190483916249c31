"""Reads a text file that is to be shown to a model."""

import re
from pathlib import Path

from crosscheck.engine.secrets import is_secret_file
from crosscheck.errors import invalid_argument, not_found, too_large

MAX_DOCUMENT_BYTES = 2_000_000


def read_bytes(path: Path) -> bytes:
    if path.is_symlink():  # in a repository that is not the user's, it could lead to anything of theirs
        raise invalid_argument(f"{path} is a symbolic link, and links are not followed.", "Use the file itself.")
    if is_secret_file(path.name):
        raise invalid_argument(
            f"{path} is a kind of file that holds secrets, so it is never sent.", "Name another file."
        )
    if not path.is_file():
        raise not_found(f"There is no file {path}.", "Check the path.")
    with path.open("rb") as file:
        return file.read(MAX_DOCUMENT_BYTES + 1)


def read_text(path: Path) -> str:
    return decode_text(str(path), read_bytes(path))


def decode_text(name: str, content: bytes) -> str:
    if len(content) > MAX_DOCUMENT_BYTES:
        message = f"{name} is larger than {MAX_DOCUMENT_BYTES // 1_000_000} MB."
        raise too_large(message, "Split it, or leave out what need not be reviewed.")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise invalid_argument(f"{name} is not UTF-8 text.", "Save it as plain text or Markdown, in UTF-8.")
    return re.sub(r"\r\n?", "\n", text)
