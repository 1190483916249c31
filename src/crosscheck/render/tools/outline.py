"""Any result, as an indented list of its fields."""

from crosscheck.engine.result import Result
from crosscheck.render.as_json import compact
from crosscheck.render.page import Page

_SHORT = 80


def show_result(page: Page, result: Result) -> None:
    """For an operation that has no view of its own."""
    for name, value in compact(result).items():
        show_outline(page, name, value)


def show_outline(page: Page, name: str, value: object, depth: int = 0) -> None:
    indent = "  " * depth
    if isinstance(value, list) and not any(isinstance(item, dict | list) for item in value):
        value = "\n".join(map(str, value))
    if isinstance(value, dict | list):
        page.line(indent, (name, "bold"))
        for key, item in value.items() if isinstance(value, dict) else enumerate(value, 1):
            show_outline(page, str(key), item, depth + 1)
    elif value not in (None, ""):
        text = str(value)
        if len(text) <= _SHORT and "\n" not in text:
            page.line(indent, (f"{name}: ", "dim"), text)
        else:
            page.line(indent, (f"{name}:", "dim"))
            page.verbatim("\n".join(f"{indent}  {line}" for line in text.splitlines()))
