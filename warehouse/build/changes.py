"""Counts what a load has done to the marts, by comparing the draft with the published file."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta

import polars as pl
from duckdb import ConstantExpression, DuckDBPyConnection

from knockon.warehouse.ingest.readers import SOURCES
from knockon.warehouse.ingest.readers.layout import Mart
from knockon.warehouse.store.publishing import Draft

# These tell where a row came from, not what it says.
_PROVENANCE = ["file_id", "line", "known_at_utc", "cancelled_at_utc", "reports_take_off", "reports_arrival"]
_MARGIN = timedelta(2)


@dataclass(frozen=True)
class Changes:
    added: int
    changed: int
    removed: int


def count_changes(draft: Draft, sources: Collection[str], days: pl.DataFrame | None) -> dict[str, Changes]:
    """For those of the raw tables that have a mart. `days` are those on which flights and weather have changed."""
    connection, marts = draft.writer(), {source: mart for source in sources if (mart := SOURCES[source].mart)}
    if not draft.workspace.published.exists():
        counting = "select count(*) from (select distinct {0.key} from marts.{0.table})"
        return {
            source: Changes(connection.sql(counting.format(mart)).fetchall()[0][0], 0, 0)
            for source, mart in marts.items()
        }
    connection.execute(f"attach {ConstantExpression(str(draft.workspace.published))} as published (read_only)")
    try:
        return {source: _compare(connection, mart, _near(mart, source, days)) for source, mart in marts.items()}
    finally:
        connection.execute("detach published")


def _near(mart: Mart, source: str, days: pl.DataFrame | None) -> str:
    dates = [] if days is None else days.filter(source=source)["row_date"].to_list()
    return f"{mart.day} between '{min(dates) - _MARGIN}' and '{max(dates) + _MARGIN}'" if dates else "true"


def _compare(connection: DuckDBPyConnection, mart: Mart, near: str) -> Changes:
    shared = connection.execute(
        "select column_name from duckdb_columns() where schema_name = 'marts' and table_name = ?"
        " and not list_contains(?, column_name) group by all having count(*) = 2",
        [mart.table, _PROVENANCE],
    ).fetchall()
    rows = (
        f"select hash({mart.key}) as key, min(hash({mart.name or mart.key})) as name,"
        f" bit_xor(hash({', '.join(name for (name,) in shared)})) as content from {{}}marts.{mart.table} where {near} group by 1"
    )
    [counts] = connection.execute(
        f"""
        with differences as (
            select count(*) filter (old.key is null) as came, count(*) filter (new.key is null) as went,
                count(*) filter (old.key = new.key) as changed, least(came, went) as renamed
            from ({rows.format("")}) as new full join ({rows.format("published.")}) as old on new.key = old.key
            where new.content is distinct from old.content
            group by coalesce(new.name, old.name)
        )
        select coalesce(sum(came - renamed), 0), coalesce(sum(changed + renamed), 0), coalesce(sum(went - renamed), 0)
        from differences
        """
    ).fetchall()
    return Changes(*counts)
