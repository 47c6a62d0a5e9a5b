"""A table to show, as text or HTML."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from html import escape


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
        from rich.cells import cell_len  # Its own tables take longer to import than a query takes to run.

        columns = []
        for index, (heading, is_numeric) in enumerate(zip(self.headings, self.is_numeric, strict=True)):
            texts = [_one_line(heading), *(_one_line(row[index]) for row in self.cells)]
            width, gap = max(map(cell_len, texts)), " " * (index < len(self.headings) - 1)
            paddings = (" " * (width - cell_len(text)) for text in texts)
            top, *rest = (
                (padding + text if is_numeric else text + padding) + gap
                for text, padding in zip(texts, paddings, strict=True)
            )
            columns.append([top, "-" * (width + len(gap)), *rest])
        lines = [" ".join(line).rstrip() for line in zip(*columns, strict=True)]
        return "\n".join(lines if self.cells else [*lines, "(no rows)"])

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
