"""Finds the operations in their source. It imports none, so that `--help` and `import crosscheck` stay quick."""

import importlib
import re
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from crosscheck.engine.operation import Operation

GROUPS = ("reviewing", "deliberation", "checking", "building", "records", "operating")

_TOOLS = Path(__file__).parent
_FIRST = "review"
_DEFINITION = r'(?ms)^@operation\b.*?^async def (\w+)\(.*?^    """([^\n"]*)'


class Entry(NamedTuple):
    group: str
    module: str
    """Its dotted path within the group."""
    summary: str


@cache
def entries() -> dict[str, Entry]:
    return {
        name: Entry(group, ".".join(path.relative_to(_TOOLS / group).with_suffix("").parts), summary)
        for group in GROUPS
        for path in sorted((_TOOLS / group).rglob("*.py"), key=lambda path: (path.stem != _FIRST, path))
        for name, summary in re.findall(_DEFINITION, path.read_text(encoding="utf-8"))
    }


def heading(group: str) -> str:
    return (_TOOLS / group / "__init__.py").read_text(encoding="utf-8").strip().strip('"')


def load(name: str) -> "Operation[..., Any]":
    group, module, _ = entries()[name]
    found: Operation[..., Any] = getattr(importlib.import_module(f"{__package__}.{group}.{module}"), name)
    return found
