"""A wide table of series, one a column, with an optional first column of times."""

import re
from collections import Counter
from pathlib import Path

import polars as pl

from knockon.warehouse.errors import UnreadableFile
from knockon.warehouse.ingest.readers import cells
from knockon.warehouse.ingest.readers.formats import open_grids
from knockon.warehouse.ingest.readers.layout import NUMBER, TIME, Column, Header, Layout
from knockon.warehouse.ingest.readers.rows import read_rows
from knockon.warehouse.ingest.readers.streams import streams_in
from knockon.warehouse.settings import FileHints

MOST_SERIES = 1000
_INDEX_NAMES = re.compile(r"|t|step|index|unnamed0|.*(time|timestamp|date|hour|utc)")


def read_wide(path: Path, hints: FileHints) -> tuple[pl.DataFrame, pl.Series | None]:
    """The series, and their times if the table has them. A bad row is an error: leaving it out would shift time."""
    grid = open_grids(streams_in(path)[0])[0]
    widths = [max((i + 1 for i, cell in enumerate(row) if cell.strip()), default=0) for row in grid.head]
    row = widths.index(max(widths))
    names = [name.strip() for name in grid.head[row][: widths[row]]]
    sample = [values for values in grid.head[row + 1 :] if len(values) >= len(names) and cells.clean(values[0])]
    has_times = bool(sample) and not _is_number(sample[0][0], grid.decimal_mark)
    if all(_is_number(name, grid.decimal_mark) for name in names[1:]) and not all(map(str.isdigit, names[1:])):
        raise UnreadableFile("seems to have no header row; add one that names the series")
    if not 2 <= len(names) <= MOST_SERIES + 1:
        raise UnreadableFile(f"has {len(names):,} columns, and a table of series needs 2 to {MOST_SERIES:,}")
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise UnreadableFile(f"has more than one column named {repeated[0]!r}")
    keys = [f"column_{index}" for index in range(len(names))]

    class WideTable(Layout):
        columns = {key: Column(TIME if has_times and key == keys[0] else NUMBER, "") for key in keys}

    header = Header(row, names, {key: index for index, key in enumerate(keys)}, "", sample, hints, None)
    batches = list(read_rows(grid, WideTable(header)))
    if rejected := min((row for batch in batches for row in batch.rejected), default=None):
        raise UnreadableFile(f"cannot be used as series. Line {rejected.line}: {rejected.reason}")
    table = pl.concat(batch.parsed for batch in batches).select(keys).filter(pl.any_horizontal(pl.all().is_not_null()))
    table = table.rename(dict(zip(keys, names, strict=True)))
    first = table.to_series(0)
    if has_times:
        times = first.struct["at"]
        if times.has_nulls():
            raise UnreadableFile(f"has rows without a date and time in its first column, {names[0]!r}")
        return table.drop(names[0]), times
    is_counter = len(first) > 2 and first.diff().drop_nulls().n_unique() == 1
    is_in_order = first.is_sorted() or first.is_sorted(descending=True)
    if is_counter or (is_in_order and _INDEX_NAMES.fullmatch(cells.header_key(names[0]))):
        return table.sort(names[0]).drop(names[0]), None
    return table, None


def _is_number(cell: str, decimal_mark: str) -> bool:
    try:
        cells.number(cells.clean(cell) or "0", cells.Spelling(decimal_mark))
    except ValueError:
        return False
    return True
