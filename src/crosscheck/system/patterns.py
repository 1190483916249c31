"""Searches with a regular expression that anyone may have written.

In a process of its own, since only that bounds compiling as well as matching. The `regex` package times only the
second, and each `(…)+` nested in a pattern doubles the time and the memory that it needs for the first.
"""

import os
import sys
from pathlib import Path

import msgspec

from crosscheck.system import process

SECONDS = 2

# The watchdog is a thread that needs no interpreter lock, and its clock leaves out start-up on a busy machine.
_SEARCH = """
import faulthandler, json, re, sys
pattern, text, ignore_case, seconds = json.loads(sys.stdin.buffer.read())
faulthandler.dump_traceback_later(seconds, exit=True)
try:
    print(re.search(pattern, text, re.IGNORECASE if ignore_case else 0) is not None)
except Exception as error:
    print(ascii(str(error) or type(error).__name__)[1:-1][:200])
"""


class PatternError(Exception):
    pass


async def search(pattern: str, text: str, *, ignore_case: bool = False) -> bool:
    finished = await process.run(
        [sys.executable, "-I", "-S", "-c", _SEARCH],
        cwd=Path(sys.prefix),
        env=os.environ,
        stdin=msgspec.json.encode([pattern, text, ignore_case, SECONDS]),
        max_bytes=10_000,
    )
    said = finished.stdout.decode().strip()
    if said in ("True", "False"):
        return said == "True"
    raise PatternError(f"The pattern is not valid: {said}." if said else f"The pattern took more than {SECONDS} s.")
