"""What a report is made of. Each chart and table keeps the query that filled it."""

from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from math import isfinite
from textwrap import dedent
from typing import Any, NamedTuple

import altair as alt
from duckdb import ConstantExpression, DuckDBPyConnection

BLUE, ORANGE, GREY, INK, TEAL = "#2563a8", "#d9622b", "#9aa5b1", "#1f2933", "#2a9d8f"

Row = dict[str, Any]


@dataclass(frozen=True)
class Rows:
    sql: str
    values: list[Row]


@dataclass(frozen=True)
class Scope:
    """Whose page it is."""

    carrier: str | None = None
    airport: str | None = None

    @property
    def name(self) -> str:
        return " at ".join(filter(None, (self.carrier, self.airport)))

    def holds(self, *airports: str, carrier: str | None = "carrier") -> str:
        """SQL to add to a condition, given the columns that have a row's airports and its carrier."""
        at_airport = f"{airports[0]} = {{airport}}" if len(airports) == 1 else f"{{airport}} in ({', '.join(airports)})"
        conditions = [f"{carrier} = {{carrier}}"] * bool(self.carrier and carrier)
        return "".join(f" and {each}" for each in conditions + [at_airport] * bool(self.airport and airports))


class Warehouse:
    def __init__(self, connection: DuckDBPyConnection, scope: Scope) -> None:
        self._connection, self.scope = connection, scope
        self.texts: dict[str, Any] = dict(vars(scope))  # What every query can name.
        self._answers: dict[str, tuple[list[str], list[tuple[Any, ...]]]] = {}

    def rows(self, sql: str, **texts: object) -> Rows:
        """`{name}` becomes a literal, so that the query can be shown, and run, as it stands."""
        literals = {name: ConstantExpression(text) for name, text in (self.texts | texts).items()}
        if (sql := dedent(sql).strip().format(**literals) + ";") not in self._answers:
            result = self._connection.execute(sql)
            self._answers[sql] = [column[0] for column in result.description or ()], result.fetchall()
        names, rows = self._answers[sql]
        return Rows(sql, [dict(zip(names, row, strict=True)) for row in rows])

    def one(self, sql: str, **texts: object) -> Row:
        return next(iter(self.rows(sql, **texts).values), {})

    def has(self, table: str, column: str = "%") -> bool:
        """A warehouse of an earlier release lacks the newer tables and columns until something writes to it."""
        query = "from duckdb_columns() where schema_name || '.' || table_name = {table} and column_name like {column} limit 1"
        return bool(self.one(query, table=table, column=column))

    def runs(self, job: str, subject: str | None = None) -> list[Row]:
        found = self.rows("from latest.runs where job = {job} order by subject", job=job).values
        return [run for run in found if subject in (None, run["subject"])]

    def airport_runs(self, job: str) -> list[Row]:
        """Those of a job that is run for an airport. A carrier's page has none."""
        return [] if self.scope.carrier and not self.scope.airport else self.runs(job, self.scope.airport)

    def headlines(self, run: Row) -> list[str]:
        """In the words that the terminal showed. A run from before results.findings has only its summary."""
        found = "select sentence from results.findings where run_id = {run} and is_headline order by position"
        rows = self.rows(found, run=run["run_id"]).values if self.has("results.findings") else []
        return [row["sentence"] for row in rows] or [run["summary"]]

    def metrics(self, run: Row) -> dict[tuple[str, str | None, str], float]:
        """By model, slice and name."""
        found = self.rows("from results.metrics where run_id = {run}", run=run["run_id"]).values
        return {(row["model"], row["slice"], row["name"]): row["value"] for row in found}


@dataclass(frozen=True)
class Figure:
    title: str
    caption: str
    rows: Rows
    chart: alt.TopLevelMixin
    height: int = 240
    is_wide: bool = False
    more: dict[str, Rows] = field(default_factory=dict)  # Other data that the chart names.
    shapes: dict[str, Any] = field(default_factory=dict)  # GeoJSON that it names.
    kind: str = "chart"
    key: dict[str, str] = field(default_factory=dict)  # Colours that the page explains, where the chart has no legend.

    def specification(self) -> dict[str, Any]:
        """Vega-Lite, with the data inside it."""
        datasets = {
            name: [{column: _plain(value) for column, value in row.items()} for row in rows.values]
            for name, rows in {"rows": self.rows, **self.more}.items()
        }
        datasets |= {name: [shape] for name, shape in self.shapes.items()}
        return {**self.chart.to_dict(validate=False), "datasets": datasets, "height": self.height}

    @property
    def sql(self) -> list[str]:
        return [rows.sql for rows in (self.rows, *self.more.values())]


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    rows: Rows
    is_wide: bool = True
    marked: str | None = None  # The row that has this value stands out.
    kind: str = "table"

    @property
    def sql(self) -> list[str]:
        return [self.rows.sql]


@dataclass
class Panel:
    """One run's part of a section. Parts without rows are left out."""

    label: str
    parts: list[Figure | Table]
    findings: list[str] = field(default_factory=list)
    runs: list[Row] = field(default_factory=list)
    has_simulated_data: bool = False
    brief: list[str] = field(default_factory=list)  # What the page opens with.

    def __post_init__(self) -> None:
        self.parts = [part for part in self.parts if part.rows.values]

    @property
    def is_simulated(self) -> bool:
        return self.has_simulated_data or any(run["is_simulated"] for run in self.runs)

    @property
    def is_stale(self) -> bool:
        return any(run["is_stale"] for run in self.runs)


@dataclass(frozen=True)
class Section:
    name: str
    question: str
    panels: list[Panel]
    command: str = ""  # What fills it, if it can be empty.
    is_stacked: bool = False  # Whether all panels show at once, or one at a time.


class Tile(NamedTuple):
    """A headline figure."""

    name: str
    value: str
    meaning: str
    comparisons: list[str]


def chart(data: str = "rows") -> alt.Chart:
    return alt.Chart(alt.NamedData(data))


def whole_numbers(title: str) -> alt.Axis:
    return alt.Axis(title=title, labelExpr="datum.value % 1 ? '' : datum.label", tickMinStep=1, format=",d")


def local(instant: str, form: str = "%d %b %H:%M", zone: str = "timezone") -> str:
    """SQL for an instant on an airport's clock."""
    return f"strftime(timezone({zone}, timezone('UTC', {instant})), '{form}')"


def listed(names: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def _plain(value: object) -> object:
    if isinstance(value, datetime):
        return f"{value.isoformat()}Z"  # With a UTC scale, a clock reads the same in every reader's zone.
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, float | Decimal):
        return float(f"{value:.6g}") if isfinite(value) else None
    return value
