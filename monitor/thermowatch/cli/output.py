"""What the commands print. Users' text is never read as markup."""

from rich import box
from rich.console import Console
from rich.table import Table as RichTable

from thermowatch.contract import Report

_PIPED_WIDTH = 200


def console(*, stderr: bool = False) -> Console:
    made = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not made.is_terminal:
        made.width = _PIPED_WIDTH
    return made


def print_report(report: Report) -> None:
    out = console()
    for table in report:
        drawn = RichTable(*table.columns, box=box.SIMPLE_HEAD, show_edge=False)
        for row in table.rows:
            drawn.add_row(*(cell(content) for content in row))
        out.print(table.title, style="bold")
        out.print(drawn)
        out.print(f"{table.note}\n" if table.note else "")


def cell(content: str | float) -> str:
    if isinstance(content, str):
        return content
    return f"{content:,.0f}" if abs(content) >= 1000 else f"{content:.3g}"
