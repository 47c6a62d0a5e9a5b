"""Which days each kind of data covers."""

from duckdb import DuckDBPyConnection

# `status` and `report` only read, so they meet marts that were built before ops.coverage.
_FORMAT_1 = """(
    select 'flights' as data, flight_date as day, count(*) as row_count from marts.flights group by all
    union all select 'weather hours', hour_utc::date, count(*) from marts.weather_hourly group by all
    union all select 'forecasts', issued_at_utc::date, count(distinct (airport, issued_at_utc))
    from marts.taf_periods group by all
    union all select 'ASPM hours', local_date, count(*) from marts.aspm_hourly group by all
    union all select 'surface movements', local_date, count(*) from marts.surface_movements group by all
)"""


def coverage_relation(connection: DuckDBPyConnection) -> str:
    """SQL for a relation with `data`, `day` and `row_count`."""
    [(version,)] = connection.execute("select format_version from ops.workspace").fetchall()
    is_filled = version > 1 and connection.execute("select 1 from ops.dbt_models limit 1").fetchall()
    return "ops.coverage" if is_filled else _FORMAT_1
