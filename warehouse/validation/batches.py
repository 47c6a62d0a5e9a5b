"""Chooses the rows that each suite checks."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta

from duckdb import DuckDBPyConnection

from knockon.warehouse.store.workspace import literal, set_scope
from knockon.warehouse.validation.suites import SUITES, Suite

_BATCH_ROWS = 1_000_000
_VIEW_DAYS = timedelta(60)
_SMALL_AIRPORT = """
    select coalesce(first(airport order by departures = 0, abs(departures - 2000), airport), '') from marts.airports
"""

Rewritten = dict[str, list[list[str]] | None]  # Each model's ranges of dates, or None for all of it.


def batches_of(connection: DuckDBPyConnection, models: Rewritten) -> Iterator[tuple[Suite, str]]:
    """Each suite of these models, with each of the relations that hold its rows. It narrows the connection's views."""
    _narrow_views(connection, models.get("flights"))
    [(airport,)] = connection.execute(_SMALL_AIRPORT).fetchall()
    for suite in (suite for suite in SUITES if suite.model in models):
        # As a literal, so that DuckDB reads only this airport's rows.
        where = f"{suite.where.replace('$airport', literal(airport))} and ({_within(suite.day, models[suite.model])})"
        yield from ((suite, rows) for rows in _batches(connection, replace(suite, where=where)))


def _batches(connection: DuckDBPyConnection, suite: Suite) -> Iterator[str]:
    """Relations that together cover the suite's rows. Whole days stay together, and so do repeats of a key."""
    rows = f"(select * from ({suite.rows or f'from {suite.table}'}) where {suite.where})"
    if suite.day is None:
        yield rows
        return
    spans = connection.execute(
        f"""
        select min(day), max(day), bool_or(day is null)
        from (select {suite.day}::date as day, sum(count(*)) over (order by day) as total from {rows} group by 1)
        group by total // {_BATCH_ROWS}
        """
    ).fetchall()
    for first, last, has_undated in spans:
        dated = f"{suite.day} >= date '{first}' and {suite.day} < date '{last}' + 1" if first else "false"
        yield f"(select * from {rows} where {dated}{f' or {suite.day} is null' if has_undated else ''})"


def _narrow_views(connection: DuckDBPyConnection, rewritten: list[list[str]] | None) -> None:
    """To the last of the rewritten days, or of all."""
    if rewritten:
        days = [date.fromisoformat(day) for ends in rewritten for day in ends]
        set_scope(connection, max(min(days), max(days) - _VIEW_DAYS), max(days))
    elif last := connection.execute("select max(flight_date) from marts.flights").fetchall()[0][0]:
        set_scope(connection, last - _VIEW_DAYS, last)


def _within(day: str | None, ranges: list[list[str]] | None) -> str:
    if ranges is None:
        return "true"
    return " or ".join(f"({day} >= date '{first}' and {day} < date '{last}' + 1)" for first, last in ranges) or "false"
