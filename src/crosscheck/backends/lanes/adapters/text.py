"""A program that prints its answer and nothing else."""

from crosscheck.backends.backend import Completion
from crosscheck.backends.lanes.adapter import Output


def parse(output: Output) -> Completion:
    return Completion(text=output.stdout)
