"""Findings are data. This is the one place that puts them into words, for the terminal, a notebook and the report."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from string import Formatter
from typing import Any

from knockon.flows.tables import Table

Row = dict[str, Any]


@dataclass(frozen=True)
class Finding:
    """One thing that a command has to tell. Programs read `kind`, `facts` and `rows`; people read `sentence`."""

    kind: str
    facts: dict[str, Any]
    sentence: str
    rows: list[Row] | None = None
    table: Table | None = None  # The rows, as they are shown.

    def __str__(self) -> str:
        return self.sentence if self.table is None else f"{self.sentence}\n{self.table}"


@dataclass(frozen=True)
class Listing:
    """The wording of a finding that has rows. A column whose values the rows lack is left out."""

    title: str
    columns: Mapping[str, str] | None = None  # Each heading's cells. Without any, the rows are shown as they are.

    def table(self, rows: Sequence[Row]) -> Table:
        if self.columns is None or not rows:
            return Table.of(list(rows[0]) if rows else [], [list(row.values()) for row in rows])
        names = {heading: _first_field(cell) for heading, cell in self.columns.items()}
        shown = {heading: self.columns[heading] for heading, name in names.items() if name in rows[0]}
        return Table(
            list(shown),
            [[_WORDS.format(cell, **row) for cell in shown.values()] for row in rows],
            [any(isinstance(row[names[heading]], int | float) for row in rows) for heading in shown],
        )


class Wording(dict[str, str | Listing]):
    """A format string for each kind of finding.

    Beyond Python's own formats, `{files:#file}` gives "1 file" or "2 files", a list gives "a, b", a dict gives
    "a (1), b (2)" or, with `#`, "1 a, 2 b", and None gives "unknown".
    """

    def __call__(self, kind: str, rows: list[Row] | None = None, /, **facts: Any) -> Finding:
        words = self[kind]
        if isinstance(words, str):
            return Finding(kind, facts, _WORDS.format(words, **facts), rows)
        return Finding(kind, facts, _WORDS.format(words.title, **facts), rows, words.table(rows or []))


class _Words(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        if value is None:
            return "unknown"
        if isinstance(value, Mapping) and format_spec == "#":
            return ", ".join(f"{count:,} {name}" for name, count in value.items())
        if isinstance(value, Mapping):
            return ", ".join(f"{name} ({self.format_field(each, format_spec)})" for name, each in value.items())
        if isinstance(value, list | tuple):
            return ", ".join(self.format_field(each, format_spec) for each in value)
        if format_spec.startswith("#"):
            return f"{value:,} {format_spec[1:]}{'' if value == 1 else 's'}"
        return format(value, format_spec)


_WORDS = _Words()


def _first_field(template: str) -> str:
    return next(name for _, name, _, _ in _WORDS.parse(template) if name).partition("[")[0]


def as_json(value: Any) -> str:
    """Strict JSON, which has no NaN."""
    return json.dumps(_plain(value), ensure_ascii=False, default=str)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(name): _plain(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    return value.isoformat() if isinstance(value, date) else value
