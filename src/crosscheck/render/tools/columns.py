"""Tables and dates, for the views of what is on record."""

import time
from collections.abc import Sequence

from crosscheck.render.page import Page


def show_table(page: Page, head: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """The first column is names, and the others are figures. Where it is too wide, each row is a paragraph."""
    cells = [[str(cell) for cell in row] for row in (head, *rows)]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    if first + sum(widths) + 2 * len(widths) > page.width:
        for name, *figures in cells[1:]:
            told = " · ".join(f"{title} {figure}" for title, figure in zip(head[1:], figures, strict=True))
            page.paragraph(told, lead=(f"{name:<{first}}  ", "bold"), hanging=True)
        return
    for number, (name, *figures) in enumerate(cells):
        rest = "".join(f"  {figure:>{width}}" for figure, width in zip(figures, widths, strict=True))
        page.line((f"{name:<{first}}", "bold" if number else "dim"), (rest, "" if number else "dim"))


def local_time(milliseconds: int) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(milliseconds / 1000))
