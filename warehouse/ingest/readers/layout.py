"""What a kind of table declares about itself: its columns, their other names, and how its rows are finished."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any, ClassVar

import polars as pl

from knockon.warehouse.errors import UnreadableFile
from knockon.warehouse.ingest.readers import cells
from knockon.warehouse.settings import FileHints, Mapping


@dataclass(frozen=True)
class Parser:
    parse: Callable[[str, cells.Spelling], Any]
    dtype: Any
    may_hold_dates: bool = False


TEXT = Parser(cells.text, pl.String)
CODE = Parser(cells.code, pl.String)
NUMBER = Parser(cells.number, pl.Float64)
WHOLE = Parser(cells.whole, pl.Int32)
MINUTES = Parser(cells.minutes, pl.Int16)
FLAG = Parser(cells.flag, pl.Boolean)
CLOCK = Parser(cells.clock, pl.Int16)
DAY = Parser(cells.day, pl.Date, may_hold_dates=True)


def _written(cell: str, spelling: cells.Spelling) -> dict[str, Any]:
    if cells.is_clock(cell):
        return {"at": None, "is_utc": False, "clock": cells.clock(cell, spelling)}
    value = cells.moment(cell, spelling)
    return {"at": value.replace(tzinfo=None), "is_utc": value.tzinfo is not None, "clock": None}


# A date and time, which is in UTC if it named an offset, or else a bare time of day.
TIME = Parser(_written, pl.Struct({"at": pl.Datetime("us"), "is_utc": pl.Boolean, "clock": pl.Int16}), True)


def _status(cell: str, spelling: cells.Spelling) -> str | None:
    return next((status for status, words in _STATUS_WORDS.items() if re.match(words, cell, re.IGNORECASE)), None)


_STATUS_WORDS = {
    "cancelled": r"cancel|cnl|cnx|não realizado|(航班)?取消",
    "diverted": r"divert|备降",
    "running": r"sched|plan|on.?time|delay|board|taxi|depart|active|airborne|en.?route|land|arriv|realizado|计划|延误|起飞|到达",
}
STATUS = Parser(_status, pl.String)


class Column:
    def __init__(self, parser: Parser, aliases: str, likes: str = "") -> None:
        """`aliases` are header names, best first. Case, spaces and punctuation do not count.

        `likes` are names that often mean this column, but not always. They are suggested, never taken.
        """
        self.parser = parser
        self.aliases, self.likes = (list(map(cells.header_key, names.split())) for names in (aliases, likes))


KNOWN_AT_COLUMN = Column(TIME, "known_at known_at_utc")  # When the feed wrote the row; UTC unless it has an offset.
STATUS_COLUMN = Column(STATUS, "status flight_status 航班状态 Situação_Voo")


@dataclass(frozen=True)
class Header:
    """A table's header, matched to a layout's columns."""

    row: int
    names: list[str]
    positions: dict[str, int]
    titles: str
    sample: list[list[str]]
    hints: FileHints
    mapping: Mapping | None

    def has(self, *columns: str) -> bool:
        return all(column in self.positions for column in columns)

    def has_any(self, *columns: str) -> bool:
        return any(column in self.positions for column in columns)

    def key(self, column: str) -> str:
        """The column's header, as `header_key` gives it. Empty if there is none."""
        return cells.header_key(self.names[self.positions[column]]) if column in self.positions else ""

    def values(self, column: str) -> list[str]:
        """The column's first values."""
        if column not in self.positions:
            return []
        index = self.positions[column]
        rows = (row for row in self.sample if len(row) > max(self.positions.values()))
        return [value for row in rows if (value := cells.clean(row[index]))]


@dataclass(frozen=True)
class Grain:
    """SQL over a raw table that lets one delivery's rows be compared with another's."""

    key: str  # The columns that say what a row is about.
    subject: str  # With its day, the group of rows within which a new version can withdraw one.
    time: str = "null::timestamp"  # Where it lies in its file's period.
    day: str | None = None  # If that is not the date of its time.
    place: str | None = None  # Whose clock its time is on, if not its subject's.
    name: str | None = None  # The part of its key that stays when it is retimed.
    progress: str = "2"  # 0 before anything has happened to it, 1 under way, and 2 once it is over.
    has_event: str = "true"  # Whether it has an actual time. A cancellation is none: it may lie days ahead.
    facts: str | None = None  # The columns on which two deliveries should agree, if not all.
    is_counted: str = "true"  # Where one of the file's rows makes several, which of them stands for it.
    is_timed_by_dbt: bool = False  # Whether its last event needs time zones, and is not simply its last time.

    @property
    def date(self) -> str:
        return self.day or f"({self.time})::date"


@dataclass(frozen=True)
class Mart:
    """The table of `marts` in which a source's rows end up."""

    table: str
    key: str
    day: str
    name: str | None = None  # Rows that come and go under one name were retimed or renamed.
    counted: str = "*"  # What count() takes, if a key has several rows.
    statuses: tuple[str, ...] = ()  # The values of its `status`, if its rows can be unfinished.


@dataclass(frozen=True)
class Source:
    """A raw table. Its deliveries, its ledger, its coverage and what `load` says of it all follow from this."""

    table: str
    noun: str  # What its rows are, in the plural.
    grain: Grain
    mart: Mart | None = None
    # The dbt model that gives each row its `rejection`, `is_duplicate` and `has_disagreed`, if not stg_<table>.
    judged_in: str | None = None
    is_daily: bool = False  # Whether loads rewrite only the days that changed. Such a source has a ledger model.

    @property
    def judge(self) -> str:
        return self.judged_in or f"stg_{self.table}"


class Layout:
    """One kind of table. An instance reads one file, and refuses at once a header that it cannot use."""

    label: ClassVar[str]  # What messages call such a file.
    source: ClassVar[Source]
    columns: ClassVar[dict[str, Column]]
    mapping_kind: ClassVar[str | None] = None  # The `kind` of the mappings in knockon.toml that name its columns.

    def __init__(self, header: Header) -> None:
        self.header = header

    @classmethod
    def find(cls, keys: list[str], sample: list[list[str]]) -> dict[str, int]:
        """The place of each of its columns in a header. `sample` has the rows below that."""
        return {
            column: keys.index(alias)
            for column, spec in cls.columns.items()
            if (alias := next((alias for alias in spec.aliases if alias in keys), None))
        }

    @classmethod
    def resembles(cls, found: set[str]) -> bool:
        raise NotImplementedError

    def positions(self) -> dict[str, int]:
        """The columns that are worth reading."""
        return self.header.positions

    def parser(self, column: str) -> Parser:
        return self.columns[column].parser

    def assumptions(self) -> list[str]:
        """What the file leaves open, and how it was taken."""
        return []

    def divide(self, rows: pl.DataFrame) -> list[tuple[Layout, pl.DataFrame]]:
        """Hand rows of another kind to the layout that finishes them."""
        return [(self, rows)]

    def totals(self) -> pl.Expr:
        """Which parsed rows only sum up others."""
        return pl.lit(False)

    def finish(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Turn parsed columns into the raw table's. Columns that the file lacks come as nulls."""
        return rows

    def spread(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Turn accepted rows into the raw table's, where one of the file's makes several."""
        return rows

    def needed(self) -> dict[str, pl.Expr]:
        """What a finished row must have, by the name that its rejection gives."""
        return {}

    def faults(self) -> dict[str, pl.Expr]:
        """What a finished row must not be, by the reason that its rejection gives."""
        return {}

    def doubt(self, rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame | None]:
        """Accepted rows without the values that cannot be right, and those values' rows of raw.doubted_values."""
        return rows, None

    def shown(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The raw table's rows, for a person to read."""
        return rows

    def require(self, **needs: bool) -> None:
        if lacking := [name.replace("_", " ") for name, is_met in needs.items() if not is_met]:
            raise LacksColumn(f"looks like {self.label} but has no column for: {', '.join(lacking)}")


class LacksColumn(UnreadableFile):
    pass


def dotted(parser: Parser) -> Parser:
    """For a file that writes 07.30 for half past seven."""
    return replace(parser, parse=lambda cell, spelling: parser.parse(cells.with_colons(cell), spelling))


def is_in_the_future(header: Header, time: pl.Expr) -> pl.Expr:
    """Whatever its zone. A simulation may be set at any time."""
    limit = datetime.now(UTC).replace(tzinfo=None) + timedelta(days=1)
    return (time.cast(pl.Datetime("us")) > limit) & ("simulated" not in map(cells.header_key, header.names))


def date_from_parts(year: str = "year", month: str = "month", day: str = "day") -> pl.Expr:
    """Null where the parts make no date."""
    is_in_range = pl.col(year).is_between(1950, 2100) & pl.col(month).is_between(1, 12) & pl.col(day).is_between(1, 31)
    first = pl.date(pl.when(is_in_range).then(year), pl.when(is_in_range).then(month), 1)
    date = (first.cast(pl.Int32) + pl.col(day) - 1).cast(pl.Date)
    return pl.when(date.dt.month() == pl.col(month)).then(date)


def in_utc(time: pl.Expr, zone: str) -> pl.Expr:
    """A `TIME` column in UTC, reading those that name no offset in this zone."""
    written = time.struct["at"]
    zoned = written.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
    return (
        pl.when(time.struct["is_utc"])
        .then(written)
        .otherwise(zoned.dt.convert_time_zone("UTC").dt.replace_time_zone(None))
    )
