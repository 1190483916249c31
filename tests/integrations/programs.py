"""Programs that these tests need, found at import: a test's own PATH holds only git."""

import os
import shutil
from pathlib import Path

import pytest

from harness.sealed import installed

ROOT = Path(__file__).parents[2]

SHELL_TOOLS = ("bash", "basename", "dirname", "sed", "uname")
_NAMES = ("actionlint", "bwrap", "node", "shellcheck", "pre-commit", *SHELL_TOOLS)
_FOUND = {name: installed(name) or shutil.which(name) for name in _NAMES}
_IN_CI = bool(os.environ.get("CI"))


def optional(name):
    return _FOUND[name]


def required(name):
    if _FOUND[name] is None:
        (pytest.fail if _IN_CI else pytest.skip)(f"{name} is not installed")
    return _FOUND[name]
