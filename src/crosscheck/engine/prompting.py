"""Prompt files, and the fence that keeps untrusted text apart from them."""

import hashlib
from functools import cache
from pathlib import Path


@cache
def read_prompt(folder: Path, name: str) -> str:
    return (folder / f"{name}.md").read_text(encoding="utf-8").strip()


def fence(label: str, text: str) -> str:
    """Wraps text, unchanged, in markers that it cannot forge: they carry its own hash.

    A hash rather than a random value, so that the same material makes the same prompt and the cache can answer.
    """
    tag = hashlib.sha256(text.encode()).hexdigest()[:24]
    return f"<<<BEGIN {label} {tag}>>>\n{text}\n<<<END {label} {tag}>>>"
