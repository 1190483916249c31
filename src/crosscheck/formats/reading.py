"""Reads a file of findings."""

from pathlib import Path

import msgspec

from crosscheck.formats.foreign import Batch


def read_findings(path: Path, root: Path | None) -> list[Batch]:
    return [msgspec.json.decode(path.read_bytes(), type=Batch)]
