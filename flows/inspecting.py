"""`sql` and `status`. They import nothing but DuckDB, so that they answer at once."""

import csv
import sys
from collections.abc import Sequence

import duckdb

from knockon.warehouse.errors import UserError
from knockon.warehouse.workspace import Workspace

_MOST_ROWS = 200
_NUMERIC = ("INT", "DOUBLE", "FLOAT", "DECIMAL")

_COVERAGE = """
    select 'flights' as data, count(*) as rows, min(flight_date) as first_day, max(flight_date) as last_day,
        today() - max(flight_date) as days_old
    from marts.flights having count(*) > 0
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


def run_sql(workspace: Workspace, query: str, as_csv: bool) -> None:
    with workspace.read() as connection:
        try:
            relation = connection.sql(query)
            if relation is not None:
                (_write_csv if as_csv else _print_table)(relation)
        except duckdb.Error as error:
            raise UserError(str(error)) from error


def show_status(workspace: Workspace) -> None:
    print(f"Workspace {workspace.root}")
    if workspace.published.exists():
        with workspace.read() as connection:
            for title, query in (("Coverage", _COVERAGE), ("Files", _FILES), ("Validation", _CHECKS), ("Runs", _RUNS)):
                print(f"\n{title}")
                _print_table(connection.sql(query))
    else:
        print("Nothing is loaded yet. Start with `knockon load`.")
    if workspace.last_failure.exists():
        print(f"\nThe last command failed, at {workspace.last_failure.read_text(encoding='utf-8')}")


def _as_text(relation: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
    return relation.project(", ".join(f"#{position + 1}::varchar" for position in range(len(relation.columns))))


def _numeric_columns(relation: duckdb.DuckDBPyRelation) -> list[bool]:
    return [any(name in str(kind) for name in _NUMERIC) and "INTERVAL" not in str(kind) for kind in relation.types]


def _write_csv(relation: duckdb.DuckDBPyRelation) -> None:
    is_text = [str(kind).startswith(("VARCHAR", "ENUM")) for kind in relation.types]
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(relation.columns)
    rows = _as_text(relation)
    while batch := rows.fetchmany(10_000):
        # A spreadsheet would run text that starts like a formula.
        writer.writerows(
            ["'" + cell if text and cell and cell[0] in "=+-@\t\r" else cell for cell, text in zip(row, is_text, strict=True)]
            for row in batch
        )


def _print_table(relation: duckdb.DuckDBPyRelation) -> None:
    is_float = [str(kind) in ("DOUBLE", "FLOAT") for kind in relation.types]
    rows = _as_text(relation).fetchmany(_MOST_ROWS + 1)
    lines = [[_shown(cell, rounded) for cell, rounded in zip(row, is_float, strict=True)] for row in rows[:_MOST_ROWS]]
    widths = [max(map(len, column)) for column in zip(relation.columns, *lines, strict=True)]
    to_the_right = _numeric_columns(relation)

    def aligned(line: Sequence[str]) -> str:
        cells = zip(line, widths, to_the_right, strict=True)
        return "  ".join(cell.rjust(width) if right else cell.ljust(width) for cell, width, right in cells).rstrip()

    print("\n".join(map(aligned, [relation.columns, ["-" * width for width in widths], *lines])))
    if not rows:
        print("(no rows)")
    elif len(rows) > _MOST_ROWS:
        print(f"(the first {_MOST_ROWS} rows; --csv prints all)")


def _shown(cell: str | None, is_float: bool) -> str:
    if cell is None:
        return "NULL"
    if is_float:
        return f"{float(cell):.6g}" if abs(float(cell)) < 1e5 else f"{float(cell):.1f}"
    return cell if cell.isprintable() else repr(cell)[1:-1]
