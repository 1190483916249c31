"""The list of operations. It imports none of them, so that `--help` and `import crosscheck` stay quick."""

import ast
import importlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from crosscheck.engine.operation import Operation

MODULE_BY_OPERATION = {
    "review": "reviewing",
    "merge": "merging",
    "findings": "deciding",
    "confer": "conferring",
    "list_providers": "status",
    "ping": "status",
}


def load(name: str) -> "Operation[..., Any]":
    found: Operation[..., Any] = getattr(importlib.import_module(f"{__package__}.{MODULE_BY_OPERATION[name]}"), name)
    return found


def summary(name: str) -> str:
    """The first line of an operation's docstring, read from its source."""
    source = Path(__file__).with_name(f"{MODULE_BY_OPERATION[name]}.py").read_bytes()
    functions = (node for node in ast.parse(source).body if isinstance(node, ast.AsyncFunctionDef))
    return (ast.get_docstring(next(node for node in functions if node.name == name)) or "").partition("\n")[0]
