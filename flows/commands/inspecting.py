"""`status`, and the queries behind `sql` and `dictionary`. They import nothing slower than DuckDB."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from knockon.flows.declaring import Command
from knockon.flows.findings import Listing, Wording
from knockon.flows.results import Result
from knockon.warehouse.errors import KnockonError
from knockon.warehouse.store.workspace import Workspace

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_COVERAGE = """
    select data, sum(row_count)::bigint as rows, min(day) as first_day, max(day) as last_day, today() - last_day as days_old
    from {} group by data order by lower(data)
"""
_FILES = """
    select kind, count(*) as files, sum(columns('^rows_'))::bigint, date_trunc('second', max(loaded_at_utc)) as last_load_utc
    from ops.files group by kind order by kind
"""
_CHECKS = """
    select date_trunc('second', checked_at_utc) as checked_at_utc, count(*) as checks, sum(success::int)::bigint as passed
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
DICTIONARY = """
    select schema_name || '.' || table_name as table_name, trim(tables.comment, ' ' || chr(10)) as table_description,
        column_name, lower(data_type) as data_type, trim(regexp_replace(columns.comment, '\\s+', ' ', 'g')) as description
    from (
        select schema_name, table_name, comment from duckdb_tables()
        union all select schema_name, view_name, comment from duckdb_views()
    ) as tables
    join duckdb_columns() as columns using (schema_name, table_name)
    where schema_name in ('marts', 'results', 'ops') and tables.comment is not null
    order by schema_name = 'ops', 1, column_index
"""
_WORDING = Wording(
    workspace="Workspace {folder}",
    empty="Nothing is loaded yet. Start with `knockon load`.",
    coverage=Listing("\nCoverage"),
    files=Listing("\nFiles"),
    validation=Listing("\nValidation"),
    runs=Listing("\nRuns"),
    failure="\nThe last command failed, at {note}",
    refresh_failure="\nFailing since {since_utc} UTC, last at {last_utc}: {step}\n{message}",
)


@dataclass(frozen=True)
class Status(Command):
    """Show coverage, freshness and failures. It exits with 1 while a step of the refresh is failing."""

    command = "status"

    def perform(self, workspace: Workspace) -> Result:
        from knockon.warehouse.store.coverage import coverage_relation
        from knockon.warehouse.store.failures import failures_of

        findings = [_WORDING("workspace", folder=workspace.root)]
        if workspace.published.exists():
            with workspace.read() as connection:
                coverage = _COVERAGE.format(coverage_relation(connection))
                for kind, query in {
                    "coverage": coverage,
                    "files": _FILES,
                    "validation": _CHECKS,
                    "runs": _RUNS,
                }.items():
                    rows, names = connection.execute(query).fetchall(), [column[0] for column in connection.description]
                    findings.append(_WORDING(kind, [dict(zip(names, row, strict=True)) for row in rows]))
        else:
            findings.append(_WORDING("empty"))
        if workspace.last_failure.exists():
            findings.append(_WORDING("failure", note=workspace.last_failure.read_text(encoding="utf-8")))
        failures = failures_of(workspace)
        findings += [_WORDING("refresh_failure", **failure._asdict()) for failure in failures]
        return Result(self.command, findings, exit_code=int(bool(failures)))


@contextmanager
def querying(workspace: Workspace) -> Iterator[DuckDBPyConnection]:
    """The published warehouse, for a user's own SQL."""
    import duckdb

    with workspace.read() as connection:
        try:
            yield connection
        except duckdb.Error as error:
            raise KnockonError(str(error)) from error
