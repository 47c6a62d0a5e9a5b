"""A table to show, which Rich lays out."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from html import escape
from io import StringIO

_RULE_UNDER_HEADINGS = "    \n    \n -  \n    \n    \n    \n    \n    \n"


@dataclass(frozen=True)
class Table:
    headings: list[str]
    cells: list[list[str]]
    is_numeric: list[bool]

    @classmethod
    def of(cls, headings: list[str], rows: Sequence[Sequence[object]]) -> Table:
        is_numeric = [any(type(row[index]) in (int, float, Decimal) for row in rows) for index in range(len(headings))]
        return cls(headings, [[_shown(value) for value in row] for row in rows], is_numeric)

    def __str__(self) -> str:
        """At its full width, as a value that is wrapped or cut can be misread."""
        from rich import box, console, table, text

        shown = table.Table(box=box.Box(_RULE_UNDER_HEADINGS), show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
        # Rich's time goes by the cell, so each column is one cell of many lines.
        columns = ["\n".join(_one_line(row[index]) for row in self.cells) for index in range(len(self.headings))]
        for heading, is_numeric in zip(self.headings, self.is_numeric, strict=True):
            shown.add_column(text.Text(_one_line(heading)), justify="right" if is_numeric else "left", no_wrap=True)
        shown.add_row(*map(text.Text, columns))
        page = StringIO()
        console.Console(file=page, width=10**9, color_system=None, force_jupyter=False).print(shown, crop=False)
        lines = [line.rstrip() for line in page.getvalue().splitlines()]
        return "\n".join(lines if self.cells else [*lines[:-1], "(no rows)"])

    def html(self) -> str:
        rows = [("th", self.headings), *(("td", row) for row in self.cells)]
        lines = ("".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) for tag, row in rows)
        return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"


def _shown(value: object) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, float):
        return f"{value:.6g}" if abs(value) < 1e5 else f"{value:.1f}"
    return str(value).lower() if isinstance(value, bool) else str(value)


def _one_line(text: str) -> str:
    return text if text.isprintable() else repr(text)[1:-1]
