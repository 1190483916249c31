"""The words that reviewers, cross-examiners and judges are given."""

from crosscheck.engine.prompting import prompts_beside

instructions = prompts_beside(__file__)
