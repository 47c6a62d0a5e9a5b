"""`sql`, `status` and `dictionary`. They import nothing but DuckDB, so that they answer at once."""

import csv
import sys
from collections.abc import Sequence
from decimal import Decimal

import duckdb

from knockon.warehouse.errors import UserError
from knockon.warehouse.workspace import Workspace

_MOST_ROWS = 200

_COVERAGE = """
    select *, today() - last_day as days_old from (
        select 'flights', count(*), min(flight_date), max(flight_date) from marts.flights
        union all select 'weather hours', count(*), min(hour_utc)::date, max(hour_utc)::date from marts.weather_hourly
        union all select 'forecast groups', count(*), min(issued_at_utc)::date, max(issued_at_utc)::date
        from marts.taf_periods
        union all select 'ASPM hours', count(*), min(local_date), max(local_date) from marts.aspm_hourly
        union all select 'surface movements', count(*), min(local_date), max(local_date) from marts.surface_movements
    ) as coverage (data, rows, first_day, last_day)
    where rows > 0
"""
_FILES = """
    select kind, count(*) as files, sum(columns('^rows_')), date_trunc('second', max(loaded_at_utc)) as last_load_utc
    from ops.files group by kind order by kind
"""
_CHECKS = """
    select date_trunc('second', checked_at_utc) as checked_at_utc, count(*) as checks, sum(success::int) as passed
    from ops.validations where checked_at_utc = (select max(checked_at_utc) from ops.validations) group by all
"""
_RUNS = """
    select job, subject, variant, status, date_trunc('second', started_at_utc) as started_at_utc,
        concat_ws(
            ', ',
            case when is_stale then 'stale: its inputs have changed' end,
            case when is_simulated then 'simulated data' end,
            case when status = 'failed' then split_part(summary, chr(10), 1) end
        ) as note
    from results.runs as runs
    qualify row_number() over (partition by job, subject, variant order by runs.started_at_utc desc) = 1
        or run_id in (select run_id from latest.runs)
    order by job, subject, started_at_utc desc
"""
_DESCRIPTIONS = """
    select schema_name || '.' || table_name, trim(any_value(tables.comment), ' ' || chr(10)),
        list((column_name, data_type, coalesce(columns.comment, '')) order by column_index)
    from (
        select schema_name, table_name, comment from duckdb_tables()
        union all select schema_name, view_name, comment from duckdb_views()
    ) as tables
    join duckdb_columns() as columns using (schema_name, table_name)
    where schema_name in ('marts', 'results', 'ops') and tables.comment is not null
    group by schema_name, table_name
    order by schema_name = 'ops', schema_name, table_name
"""


def run_sql(workspace: Workspace, query: str, as_csv: bool) -> None:
    with workspace.read() as connection:
        try:
            (_write_csv if as_csv else _print_table)(connection.execute(query))
        except duckdb.Error as error:
            raise UserError(str(error)) from error


def show_status(workspace: Workspace) -> None:
    print(f"Workspace {workspace.root}")
    if workspace.published.exists():
        with workspace.read() as connection:
            for title, query in (("Coverage", _COVERAGE), ("Files", _FILES), ("Validation", _CHECKS), ("Runs", _RUNS)):
                print(f"\n{title}")
                _print_table(connection.execute(query))
    else:
        print("Nothing is loaded yet. Start with `knockon load`.")
    if workspace.last_failure.exists():
        print(f"\nThe last command failed, at {workspace.last_failure.read_text(encoding='utf-8')}")


def show_dictionary(workspace: Workspace) -> None:
    print(
        "# Data dictionary\n\n`knockon dictionary` writes this page from the dbt descriptions that a warehouse stores."
    )
    print("Each table of `results` also has a view in `latest`, with the same columns.")
    with workspace.read() as connection:
        for table, description, columns in connection.execute(_DESCRIPTIONS).fetchall():
            print(f"\n## {table}\n\n{description}\n\n| Column | Type | Meaning |\n| --- | --- | --- |")
            for name, data_type, meaning in columns:
                print(f"| `{name}` | {data_type.lower()} | {' '.join(meaning.split())} |")


def _write_csv(result: duckdb.DuckDBPyConnection) -> None:
    def as_cell(value: object) -> object:
        if isinstance(value, str):  # A spreadsheet would run text that starts like a formula.
            return "'" + value if value.startswith(("=", "+", "-", "@", "\t", "\r")) else value
        return str(value).lower() if isinstance(value, bool) else value

    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(column[0] for column in result.description or ())
    while rows := result.fetchmany(10_000):
        writer.writerows(map(as_cell, row) for row in rows)


def _print_table(result: duckdb.DuckDBPyConnection) -> None:
    names = [column[0] for column in result.description or ()]
    rows = result.fetchmany(_MOST_ROWS + 1)
    lines = [[_shown(value) for value in row] for row in rows[:_MOST_ROWS]]
    widths = [max(map(len, column)) for column in zip(names, *lines, strict=True)]
    is_numeric = [any(type(row[i]) in (int, float, Decimal) for row in rows) for i in range(len(names))]

    def aligned(line: Sequence[str]) -> str:
        cells = zip(line, widths, is_numeric, strict=True)
        return "  ".join(cell.rjust(width) if right else cell.ljust(width) for cell, width, right in cells).rstrip()

    print("\n".join(map(aligned, [names, ["-" * width for width in widths], *lines])))
    if not rows:
        print("(no rows)")
    elif len(rows) > _MOST_ROWS:
        print(f"(the first {_MOST_ROWS} rows; --csv prints all)")


def _shown(value: object) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, float):
        return f"{value:.6g}" if abs(value) < 1e5 else f"{value:.1f}"
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return text if text.isprintable() else repr(text)[1:-1]
