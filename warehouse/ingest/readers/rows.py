"""Reads a grid's rows through a layout. Each row comes out parsed, or rejected with a reason."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl
import pyarrow as pa

from knockon.warehouse.errors import UnreadableFile
from knockon.warehouse.ingest.readers.cells import YEAR_LAST, Spelling, clean
from knockon.warehouse.ingest.readers.grids import FOOTER, HEAD_ROWS, Cells, Grid, Rejected, RowGrid, gathered, is_blank
from knockon.warehouse.ingest.readers.layout import NUMBER, Layout, Parser

_BATCH_ROWS = 8 * 122_880  # Whole DuckDB row groups, which it compresses side by side.


@dataclass
class Rows:
    layout: Layout
    parsed: pl.DataFrame
    rejected: list[Rejected]
    footers: int
    doubted: pl.DataFrame | None = None


def read_rows(grid: Grid, layout: Layout, is_sample: bool = False) -> Iterator[Rows]:
    """A sample has only the rows at the top."""
    spelling = Spelling(grid.decimal_mark, _is_day_first(grid, layout))
    grid = RowGrid(grid.head, lines=getattr(grid, "lines", ())[:HEAD_ROWS]) if is_sample else grid
    for batch in gathered(grid.cells(layout.header.row, sorted(set(layout.positions().values()))), _BATCH_ROWS):
        rejected, footers = batch.rejected, batch.footers
        for part, rows in layout.divide(_parse(batch, layout, spelling)):
            yield _judge(batch, part, rows, list(rejected), footers)
            rejected, footers = [], 0


def _parse(batch: Cells, layout: Layout, spelling: Spelling) -> pl.DataFrame:
    header, positions = layout.header, layout.positions()
    columns, problems = [pl.Series("line", batch.lines)], []
    for name, index in positions.items():
        values, problem = _parse_column(batch.columns[index], layout.parser(name), spelling, header.names[index])
        columns.append(values.alias(name))
        problems += [] if problem is None else [pl.lit(problem)]
    absent = [pl.lit(None, layout.parser(name).dtype).alias(name) for name in layout.columns if name not in positions]
    rows = pl.DataFrame(columns).with_columns(*absent, _problem=pl.coalesce(*problems, pl.lit(None, pl.String)))
    return rows.with_row_index("_row")


def _judge(batch: Cells, layout: Layout, rows: pl.DataFrame, rejected: list[Rejected], footers: int) -> Rows:
    if (is_total := rows.select(layout.totals() & pl.col("_problem").is_null()).to_series()).any():
        rows, footers = rows.filter(~is_total), footers + int(is_total.sum())
    parsed = layout.finish(rows.drop("_row", "_problem"))
    faults = {f"has no {name}": value.is_null() for name, value in layout.needed().items()} | layout.faults()
    found = (pl.when(is_so).then(pl.lit(reason)) for reason, is_so in faults.items())
    reasons = parsed.select(pl.coalesce(pl.lit(rows["_problem"]), *found)).to_series()
    for row, reason in zip(rows["_row"].filter(reasons.is_not_null()), reasons.drop_nulls(), strict=True):
        content = batch.content(row)
        if FOOTER.match(content):
            footers += 1
        elif not is_blank(content):
            rejected.append(Rejected(int(batch.lines[row]), reason, content))
    accepted, doubted = layout.doubt(parsed.filter(reasons.is_null()))
    return Rows(layout, accepted, rejected, footers, doubted)


def _parse_column(
    column: pa.DictionaryArray, parser: Parser, spelling: Spelling, name: str
) -> tuple[pl.Series, pl.Series | None]:
    if parser is NUMBER and spelling.decimal_mark == "." and (numbers := _plain_numbers(column.dictionary)) is not None:
        return numbers.gather(pl.Series(column.indices)), None
    values: list[Any] = []
    problems: dict[int, str] = {}
    for index, cell in enumerate(map(clean, column.dictionary.to_pylist())):
        try:
            values.append(None if cell is None else parser.parse(cell, spelling))
        except (ValueError, OverflowError) as error:
            values.append(None)
            cause = error if isinstance(error, ValueError) else "holds a number that is out of range"
            problems[index] = f"{name.strip()} {str(cell)[:60]!r} {cause}"
    indices = pl.Series(column.indices)
    reasons = indices.replace_strict(problems, default=None, return_dtype=pl.String) if problems else None
    return pl.Series(values, dtype=parser.dtype).gather(indices), reasons


def _plain_numbers(cells: pa.Array) -> pl.Series | None:
    """Measurements are nearly all distinct, so the usual spelling is worth converting in one go."""
    try:
        text = pl.Series(cells.cast(pa.string()))
    except pa.ArrowInvalid, pa.ArrowNotImplementedError:
        return None
    numbers = text.cast(pl.Float64, strict=False)
    return numbers if (numbers.is_finite().fill_null(False) | (text == "")).all() else None


def _is_day_first(grid: Grid, layout: Layout) -> bool:
    """Settle, for the whole file, whether 01/02/2024 is in January or February."""
    header = layout.header
    if header.hints.date_order:
        return header.hints.date_order == "day-first"
    dated = [name for name in header.positions if layout.parser(name).may_hold_dates]
    dated = [name for name in dated if any(YEAR_LAST.fullmatch(value) for value in header.values(name))]
    if not dated:
        return False
    wanted = [header.positions[name] for name in dated]
    month = header.positions.get("month")
    doubtful = None
    for batch in grid.cells(header.row, sorted({*wanted, *([] if month is None else [month])})):
        votes: set[bool] = set()
        for index in wanted:
            column = batch.columns[index]
            for position, cell in enumerate(column.dictionary.to_pylist()):
                match = YEAR_LAST.fullmatch(clean(cell) or "")
                if not match or int(match[1]) == int(match[3]):
                    continue
                first, second, doubtful = int(match[1]), int(match[3]), match
                if (first > 12) != (second > 12):
                    votes.add(first > 12)
                elif month is not None and index == wanted[0]:
                    stated = clean(batch.columns[month][column.indices.index(position).as_py()].as_py()) or ""
                    if (number := stated.split(".")[0].lstrip("0")) in (str(first), str(second)):
                        votes.add(number == str(second))
        if len(votes) == 2:
            raise UnreadableFile(
                "mixes day-first and month-first dates. Mend them, or set aside one sort with "
                "--date-order day-first or --date-order month-first"
            )
        if votes:
            return votes.pop()
    if doubtful is None:
        return False
    name = header.names[wanted[0]].upper()
    if re.search(r"MM\W?DD", name):
        return False
    if doubtful[2] == "." or re.search(r"DD\W?MM", name):
        return True
    if doubtful[5] == "12:00:00 AM":  # As BTS itself writes dates.
        return False
    raise UnreadableFile(
        f"has ambiguous dates: {doubtful[0]!r} in column {header.names[wanted[0]]!r} could be day-first or "
        "month-first, and no other date settles it. Add --date-order day-first or --date-order month-first"
    )
