"""Finds the lanes."""

from crosscheck.backends.backend import Backend
from crosscheck.backends.prices import Prices
from crosscheck.settings.environment import Environment
from crosscheck.settings.model import Settings


def lane_backends(settings: Settings, env: Environment, prices: Prices) -> list[Backend]:
    return []


def lane_flags(env: Environment) -> dict[str, str]:
    """The lane that each command-line switch names."""
    return {}
