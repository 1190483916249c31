"""Lengths of time and moments, as every layer counts and writes them."""

import time

DAY_SECONDS = 86_400


def days_ago(days: float) -> float:
    return time.time() - days * DAY_SECONDS


def elapsed_ms(since: float) -> int:
    """`since` is from `time.monotonic`."""
    return round((time.monotonic() - since) * 1000)


def timestamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))
