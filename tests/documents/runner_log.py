"""Reads a log as a GitHub Actions runner does."""

import re
from typing import NamedTuple
from urllib.parse import unquote


class Command(NamedTuple):
    name: str
    properties: dict
    message: str


def commands(log):
    assert not re.search(r"##(vso)?\[", log), "a command in the older form"
    found = []
    for line in re.split(r"\r|\n", log):
        if command := re.fullmatch(r"\s*::(\S*?)(?: (.*?))?::(.*)", line):
            pairs = (pair.split("=", 1) for pair in (command[2] or "").split(",") if pair)
            found.append(Command(command[1], {key: unquote(value) for key, value in pairs}, unquote(command[3])))
    return found
