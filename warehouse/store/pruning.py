"""Removes old runs, and gives their space back."""

from duckdb import DuckDBPyConnection

from knockon.warehouse.store.publishing import Draft
from knockon.warehouse.store.schema import source_tables
from knockon.warehouse.store.workspace import literal

_WASTE_WORTH_A_REWRITE = 0.1


def keep_recent_rows(connection: DuckDBPyConnection, table: str, runs: int) -> None:
    """Only this many runs of each job, subject and variant keep their rows in this table of `results`."""
    old = (
        "select run_id from results.runs where status = 'success'"
        f" qualify row_number() over (partition by job, subject, variant order by started_at_utc desc) > {runs}"
    )
    connection.execute(f"delete from results.{table} where run_id in ({old})")


def prune_runs(draft: Draft, keep: int) -> int:
    """Keep the newest runs of each job, subject, variant and status, and count the others. Each window is its own kind."""
    old = """
        select run_id from results.runs
        qualify row_number() over (
            partition by job, subject, variant, status,
                case when variant like '%window%' then json_extract(parameters, ['from', 'to']) end
            order by started_at_utc desc
        ) > ?
    """
    run_ids = [run_id for (run_id,) in draft.reader().execute(old, [keep]).fetchall()]
    if run_ids:
        with draft.transaction() as connection:
            for table in (table for table in source_tables() if table.schema == "results"):
                connection.execute(f"delete from results.{table.name} where run_id in (select unnest(?))", [run_ids])
        _compact(draft)
    return len(run_ids)


def _compact(draft: Draft) -> None:
    """DuckDB reuses freed blocks, but only a new file is smaller."""
    connection, new = draft.writer(), draft.path.with_name("compact.duckdb")
    connection.execute("checkpoint")
    [(free, total)] = connection.execute("select free_blocks, total_blocks from pragma_database_size()").fetchall()
    if free < _WASTE_WORTH_A_REWRITE * total:
        return
    connection.execute(f"attach {literal(new)} as compact; copy from database warehouse to compact")
    draft.close()
    new.replace(draft.path)
