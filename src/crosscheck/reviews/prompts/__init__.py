"""The words that reviewers, cross-examiners and judges are given."""

from pathlib import Path

from crosscheck.engine.prompting import read_prompt


def review_prompt(name: str) -> str:
    return read_prompt(Path(__file__).parent, name)
