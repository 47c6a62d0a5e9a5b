"""Reads a grid's rows through a layout. Each row comes out parsed, or rejected with a reason."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl
import pyarrow as pa

from knockon.warehouse.errors import UnreadableFile
from knockon.warehouse.ingest.readers.cells import YEAR_LAST, Spelling, clean
from knockon.warehouse.ingest.readers.grids import FOOTER, Cells, Grid, Rejected, gathered, is_blank
from knockon.warehouse.ingest.readers.layout import NUMBER, Layout, Parser

_BATCH_ROWS = 8 * 122_880  # Whole DuckDB row groups, which it compresses side by side.


@dataclass
class Rows:
    layout: Layout
    parsed: pl.DataFrame
    rejected: list[Rejected]
    footers: int


def read_rows(grid: Grid, layout: Layout) -> Iterator[Rows]:
    spelling = Spelling(grid.decimal_mark, _is_day_first(grid, layout))
    for batch in gathered(grid.cells(layout.header.row, sorted(set(layout.positions().values()))), _BATCH_ROWS):
        yield _parse(batch, layout, spelling)


def _parse(batch: Cells, layout: Layout, spelling: Spelling) -> Rows:
    header, positions = layout.header, layout.positions()
    columns, problems = [pl.Series("line", batch.lines)], []
    for name, index in positions.items():
        values, problem = _parse_column(batch.columns[index], layout.parser(name), spelling, header.names[index])
        columns.append(values.alias(name))
        problems += [] if problem is None else [pl.lit(problem)]
    absent = [pl.lit(None, layout.parser(name).dtype).alias(name) for name in layout.columns if name not in positions]
    parsed = layout.finish(pl.DataFrame(columns).with_columns(absent))
    problems += [pl.when(value.is_null()).then(pl.lit(f"has no {name}")) for name, value in layout.needed().items()]
    reasons = parsed.with_columns(reason=pl.coalesce(*problems, pl.lit(None, pl.String)))["reason"]
    rejected, footers = list(batch.rejected), batch.footers
    for row in reasons.is_not_null().arg_true():
        content = batch.content(row)
        if FOOTER.match(content):
            footers += 1
        elif not is_blank(content):
            rejected.append(Rejected(int(batch.lines[row]), reasons[row], content))
    return Rows(layout, parsed.filter(reasons.is_null()), rejected, footers)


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
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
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
    if doubtful[2] == "." or "DD/MM" in name:
        return True
    if doubtful[5] == "12:00:00 AM" or "MM/DD" in name:  # As BTS itself writes dates.
        return False
    raise UnreadableFile(
        f"has ambiguous dates: {doubtful[0]!r} in column {header.names[wanted[0]]!r} could be day-first or "
        "month-first, and no other date settles it. Add --date-order day-first or --date-order month-first"
    )
