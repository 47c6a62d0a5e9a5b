"""Counts what a load has done to the marts, by comparing the draft with the published file."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta

import polars as pl
from duckdb import DuckDBPyConnection

from knockon.warehouse.ingest.readers import SOURCES
from knockon.warehouse.ingest.readers.layout import Mart
from knockon.warehouse.store.publishing import Draft
from knockon.warehouse.store.workspace import literal

# These tell where a row came from, not what it says.
_PROVENANCE = ["file_id", "line", "known_at_utc", "cancelled_at_utc", "reports_take_off", "reports_arrival"]
_MARGIN = timedelta(2)


@dataclass(frozen=True)
class Changes:
    added: int
    changed: int
    removed: int


def remember_marts(draft: Draft, sources: Collection[str]) -> set[str]:
    """Once an earlier load has changed the draft, the published file is not what the next one starts from.

    Returns the sources whose marts it has noted, for `count_changes`.
    """
    marts = _marts_of(sources) if draft.has_new_marts else {}
    for mart in marts.values():
        connection = draft.writer()
        rows = _hashed(mart, _columns(connection, mart, copies=1), "marts")
        connection.execute(f"create or replace temp table earlier_{mart.table} as {rows}")
    return set(marts)


def count_changes(
    draft: Draft, sources: Collection[str], days: pl.DataFrame | None, remembered: Collection[str]
) -> dict[str, Changes]:
    """For those of the raw tables that have a mart. `days` are those on which flights and weather have changed."""
    connection, marts = draft.writer(), _marts_of(sources)
    if remembered:
        return {source: _compare(connection, mart, _near(mart, source, days), True) for source, mart in marts.items()}
    if not draft.workspace.published.exists():
        counting = "select count(*) from (select distinct {0.key} from marts.{0.table})"
        return {
            source: Changes(connection.sql(counting.format(mart)).fetchall()[0][0], 0, 0)
            for source, mart in marts.items()
        }
    connection.execute(f"attach {literal(draft.workspace.published)} as published (read_only)")
    try:
        return {source: _compare(connection, mart, _near(mart, source, days), False) for source, mart in marts.items()}
    finally:
        connection.execute("detach published")


def _marts_of(sources: Collection[str]) -> dict[str, Mart]:
    return {source: mart for source in sources if (mart := SOURCES[source].mart)}


def _near(mart: Mart, source: str, days: pl.DataFrame | None) -> str:
    dates = [] if days is None else days.filter(source=source)["row_date"].to_list()
    return f"{mart.day} between '{min(dates) - _MARGIN}' and '{max(dates) + _MARGIN}'" if dates else "true"


def _columns(connection: DuckDBPyConnection, mart: Mart, copies: int) -> str:
    """Those that this many attached copies of it share."""
    shared = connection.execute(
        "select column_name from duckdb_columns() where schema_name = 'marts' and table_name = ?"
        " and not list_contains(?, column_name) group by all having count(*) = ? order by 1",
        [mart.table, _PROVENANCE, copies],
    )
    return ", ".join(name for (name,) in shared.fetchall())


def _hashed(mart: Mart, columns: str, schema: str) -> str:
    names = f"hash({mart.key}) as key, hash({mart.name or mart.key}) as name"
    return f"select {names}, hash({columns}) as content, {mart.day} from {schema}.{mart.table}"


def _compare(connection: DuckDBPyConnection, mart: Mart, near: str, is_remembered: bool) -> Changes:
    columns = _columns(connection, mart, copies=1 if is_remembered else 2)
    earlier = f"from earlier_{mart.table}" if is_remembered else _hashed(mart, columns, "published.marts")
    new, old = (
        f"select key, min(name) as name, bit_xor(content) as content from ({rows}) where {near} group by key"
        for rows in (_hashed(mart, columns, "marts"), earlier)
    )
    [counts] = connection.execute(
        f"""
        with differences as (
            select count(*) filter (old.key is null) as came, count(*) filter (new.key is null) as went,
                count(*) filter (old.key = new.key) as changed, least(came, went) as renamed
            from ({new}) as new full join ({old}) as old on new.key = old.key
            where new.content is distinct from old.content
            group by coalesce(new.name, old.name)
        )
        select coalesce(sum(came - renamed), 0), coalesce(sum(changed + renamed), 0), coalesce(sum(went - renamed), 0)
        from differences
        """
    ).fetchall()
    return Changes(*counts)
