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
# Columns of whole numbers under these names say when a row is, and are no series.
_CALENDAR = {name: name for name in ("year", "quarter", "month", "week", "day", "weekday", "hour", "minute")}
_CALENDAR |= {"yr": "year", "mon": "month", "dayofmonth": "day", "dayofweek": "weekday", "hr": "hour"}


def read_wide(path: Path, hints: FileHints) -> tuple[pl.DataFrame, pl.Series | None]:
    """The series, and their times if the table has them. A bad row is an error: leaving it out would shift time."""
    grid = open_grids(streams_in(path)[0], hints.encoding)[0]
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
    table, times = _without_index(table, dict(zip(keys, names, strict=True)), has_times)
    return pl.DataFrame([column.alias(names[keys.index(column.name)]) for column in table]), times


def _without_index(
    table: pl.DataFrame, names: dict[str, str], has_times: bool
) -> tuple[pl.DataFrame, pl.Series | None]:
    """The table's columns are the keys of `names`, as Polars would take a header such as `^a.*$` for a pattern."""
    first = table.to_series(0)
    parts = {_CALENDAR[word]: key for key, name in names.items() if (word := cells.header_key(name)) in _CALENDAR}
    parts = {part: key for part, key in parts.items() if _is_calendar(table[key])}
    if has_times:
        times = first.struct["at"]
        if times.has_nulls():
            raise UnreadableFile(f"has rows without a date and time in its first column, {names[first.name]!r}")
        if "hour" in parts and times.dt.time().n_unique() == 1 and times.is_duplicated().any():
            times += table.select(pl.duration(hours=pl.col(parts["hour"]).cast(int))).to_series()
        return table.drop(first.name, *parts.values()), times
    if "year" in parts and parts.keys() & {"month", "quarter"}:
        return table.drop(parts.values()), _times_from(table, parts)
    is_counter = len(first) > 2 and first.diff().drop_nulls().n_unique() == 1
    is_in_order = first.is_sorted() or first.is_sorted(descending=True)
    if is_counter or (is_in_order and _INDEX_NAMES.fullmatch(cells.header_key(names[first.name]))):
        table = table.sort(first.name, maintain_order=True).drop(first.name)
    return table.drop(parts.values(), strict=False), None


def _is_calendar(column: pl.Series) -> bool:
    return (
        column.dtype.is_numeric()
        and not column.has_nulls()
        and (column % 1 == 0).all()
        and column.is_between(0, 2200).all()
    )


def _times_from(table: pl.DataFrame, parts: dict[str, str]) -> pl.Series:
    defaults = {"day": pl.lit(1), "hour": pl.lit(0), "minute": pl.lit(0)}
    given = defaults | {part: pl.col(key).cast(pl.Int32) for part, key in parts.items()}
    given.setdefault("month", 3 * given.get("quarter", pl.lit(1)) - 2)
    text = pl.format("{}-{}-{}", given["year"], given["month"], given["day"])
    day = text.str.to_datetime("%Y-%m-%d", strict=False)
    times = table.select(day + pl.duration(hours=given["hour"], minutes=given["minute"])).to_series()
    if times.has_nulls():
        written = table.select(text).filter(times.is_null()).item(0, 0)
        raise UnreadableFile(f"has a year, month and day that make no date: {written}")
    return times


def _is_number(cell: str, decimal_mark: str) -> bool:
    try:
        cells.number(cells.clean(cell) or "0", cells.Spelling(decimal_mark))
    except ValueError:
        return False
    return True
