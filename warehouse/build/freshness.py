"""Tells what has changed: which sources and days since the marts were built, and which runs' inputs since they ran."""

import json
from collections.abc import Collection
from datetime import date, timedelta

import polars as pl
from duckdb import DuckDBPyConnection

from knockon.warehouse.build.reference import reference_versions
from knockon.warehouse.digests import digest, models_digest
from knockon.warehouse.ingest.readers import GRAINS, SOURCES
from knockon.warehouse.settings import WarehouseSettings

DAILY_SOURCES = tuple(sorted(table for table, source in SOURCES.items() if source.is_daily))
# Rewriting a gap this short costs less than another range does, as their margins would overlap.
_GAP = timedelta(14)
# A flight of one day can land, and meet weather, in these after it.
_SPILL = timedelta(3)
_ROWS_A_STAGE = 9_000_000

Stage = dict[str, list[list[str]]]  # For each of the DAILY_SOURCES, first and last dates.


def source_digests(connection: DuckDBPyConnection, settings: WarehouseSettings) -> dict[str, str]:
    """For each raw table, and for the dbt models, a hash that changes when it does."""
    files = connection.execute(
        "select kind, file_id, sha256, hints, mapping from raw.files order by file_id"
    ).fetchall()
    versions = {"models": models_digest(), **reference_versions(settings)}
    for table in SOURCES:
        versions[table] = json.dumps([file for kind, *file in files if table in kind.split("+")])
    return {name: digest(version) for name, version in versions.items()}


def built_digests(connection: DuckDBPyConnection) -> dict[str, str]:
    return dict(connection.execute("select source, digest from ops.built_from").fetchall())


def is_built_with(connection: DuckDBPyConnection, settings: WarehouseSettings) -> bool:
    """Whether these settings and this release's models made the marts."""
    versions = {"models": models_digest(), **reference_versions(settings)}
    return {(name, digest(version)) for name, version in versions.items()} <= built_digests(connection).items()


def day_digests(connection: DuckDBPyConnection, source: str) -> pl.DataFrame:
    """Rows for ops.built_days, as one of the DAILY_SOURCES is now."""
    return connection.sql(
        f"""
        select '{source}' as source, row_date, sum(row_count)::bigint as row_count,
            md5(string_agg(concat_ws(' ', file_id, sha256, hints, mapping, row_count, amends_until_utc) order by file_id))
                as digest
        from (select file_id, {GRAINS[source].date} as row_date, count(*) as row_count from raw.{source} group by all)
        left join raw.files using (file_id)
        left join (select file_id, amends_until_utc from raw.deliveries where source = '{source}') using (file_id)
        group by row_date
        """
    ).pl()


def changed_days(connection: DuckDBPyConnection, source: str, now: pl.DataFrame) -> pl.DataFrame:
    """The days that have gained, lost or changed rows."""
    built = connection.sql("from ops.built_days where source = ?", params=[source]).pl()
    lost = built.join(now, "row_date", "anti").with_columns(row_count=pl.lit(0, pl.Int64))
    return pl.concat([now.join(built, ["row_date", "digest"], "anti"), lost.select(now.columns)])


def stages_of(days: pl.DataFrame) -> list[Stage]:
    """These days in order, as ranges, cut into stages that DuckDB can build without spilling to disk."""
    totals = days.group_by("row_date").agg(pl.col("row_count").sum()).sort("row_date")
    total = int(totals["row_count"].sum())
    count = total // _ROWS_A_STAGE + 1
    totals = totals.select("row_date", stage=pl.col("row_count").cum_sum() * count // (total + 1))
    stages: list[Stage] = [{source: [] for source in DAILY_SOURCES} for _ in range(count)]
    for source, day, stage in (
        days.join(totals, "row_date").sort("row_date").select("source", "row_date", "stage").rows()
    ):
        ranges = stages[stage][source]
        if ranges and day - date.fromisoformat(ranges[-1][1]) <= _GAP:
            ranges[-1][1] = str(day)
        else:
            ranges.append([str(day), str(day)])
    return stages


def input_digest(connection: DuckDBPyConnection, sources: Collection[str], until: date | None) -> str:
    """Changes whenever one of these raw tables does, unless only in flights or weather after `until`."""
    built = built_digests(connection)
    if until is not None:
        days = "select source, string_agg(row_date || digest order by row_date) from ops.built_days where row_date <= ?"
        early = dict(connection.execute(f"{days} group by source", [until + _SPILL]).fetchall())
        built |= {source: early.get(source, "") for source in DAILY_SOURCES}
    return digest(json.dumps([built.get(source) for source in sorted(sources)]))


def mark_stale_runs(connection: DuckDBPyConnection) -> None:
    inputs = "select distinct input_sources, input_until from results.runs where input_sources <> ''"
    for sources, until in connection.execute(inputs).fetchall():
        connection.execute(
            "update results.runs set is_stale = input_digest is distinct from ? or json_exists(parameters, 'outdated_model')"
            " where input_sources = ? and input_until is not distinct from ?",
            [input_digest(connection, sources.split(","), until), sources, until],
        )
