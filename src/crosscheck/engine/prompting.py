"""Prompt files, and the fence that keeps untrusted text apart from them."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path


def prompts_beside(module_file: str) -> Callable[..., str]:
    """A function from the names of files in the `prompts` folder there to their texts, one after another."""
    folder = Path(module_file).with_name("prompts")
    return cache(lambda *names: "\n\n".join((folder / f"{name}.md").read_text("utf-8").strip() for name in names))


def fence(label: str, text: str) -> str:
    """Wraps text, unchanged, in markers that it cannot forge: they carry its own hash.

    A hash rather than a random value, so that the same material makes the same prompt and the cache can answer.
    """
    tag = hashlib.sha256(text.encode()).hexdigest()[:24]
    return f"<<<BEGIN {label} {tag}>>>\n{text}\n<<<END {label} {tag}>>>"
