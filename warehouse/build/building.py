"""Brings the marts up to date with `raw` and the settings, and lets only valid ones through."""

from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import polars as pl
from duckdb import DuckDBPyConnection

from knockon.warehouse.build import freshness
from knockon.warehouse.build.reference import reference_versions, write_reference
from knockon.warehouse.build.updating import WORKING_SCHEMA, Plan, define_changes
from knockon.warehouse.digests import digest, models_digest
from knockon.warehouse.ingest import deliveries
from knockon.warehouse.ingest.superseding import merge_versions
from knockon.warehouse.settings import WarehouseSettings
from knockon.warehouse.store.carrying import describe_columns
from knockon.warehouse.store.publishing import Draft
from knockon.warehouse.store.schema import append
from knockon.warehouse.validation import start_validator, validate
from knockon.warehouse.workers import Worker

_DBT = Worker("knockon.warehouse.build.transforming")
_MEANINGS = """
    select ('flights', code), (airport, timezone)::varchar from ops.flight_codes
    union all select ('weather', written_code), (station, airport, cell_id)::varchar from ops.stations
"""


def warm_up(draft: Draft) -> None:
    """Have dbt and Great Expectations start importing, once it is clear that they will be needed."""
    start_validator()
    if draft.is_empty or freshness.built_digests(draft.reader()).get("models") != digest(models_digest()):
        _DBT.start("prepare", _dbt_folder(draft))


def _dbt_folder(draft: Draft) -> str:
    return str(draft.workspace.private / "dbt")


@dataclass
class Build:
    checks: int = 0  # Those passed: 0 if nothing was out of date.
    kept_rows: Counter[str] = field(default_factory=Counter)  # By raw table: those that their file's new version lacks.
    changed_days: pl.DataFrame | None = None  # Of flights and weather, unless all were rebuilt.


def build_marts(draft: Draft, settings: WarehouseSettings, say: Callable[[str], None]) -> Build:
    """Rebuild and validate what is out of date."""
    connection = draft.writer() if draft.is_empty else draft.reader()
    digests, built = freshness.source_digests(connection, settings), freshness.built_digests(connection)
    changed, done = {name for name, digest in digests.items() if built.get(name) != digest}, Build()
    if not changed:
        return done
    warm_up(draft)
    connection, draft.is_valid = draft.writer(), False
    references = changed & set(reference_versions(settings))
    for table in sorted(references):
        write_reference(connection, table, settings)
    needs_dbt = bool(changed & {"models", "carried_columns"})
    sources = None if needs_dbt else [*changed, "files"]
    is_whole, is_renamed = bool(references or changed & {"models", "airport_ids"}), False
    say("Building the marts with dbt" if is_whole else "Updating the marts")
    if needs_dbt:
        _run_dbt(draft)
        connection = draft.writer()
    plan = Plan(connection)
    if not is_whole:
        before = _meanings(connection)
        days = _settle_deliveries(connection, plan, done, is_whole=False)
        changes = [freshness.changed_days(connection, source, now) for source, now in days.items()]
        done.changed_days = pl.concat(changes)
        rebuilt = plan.update(sources, freshness.stages_of(done.changed_days), is_whole=False)
        # A new file can tell which airport an ID is, or where a station stands, and so change days that it does not hold.
        is_renamed = any(before.get(code, meaning) != meaning for code, meaning in _meanings(connection).items())
    if is_whole or is_renamed:
        deliveries.forget_timing(connection)
        days = _settle_deliveries(connection, plan, done, is_whole=True)
        done.changed_days = None
        rebuilt = plan.update(sources, freshness.stages_of(pl.concat(days.values())), is_whole=True)
    say("Validating with Great Expectations")
    with connection.cursor() as second, ThreadPoolExecutor(1) as helper:
        writing = helper.submit(
            second.execute, "force checkpoint"
        )  # The checks read the same rows, wherever those lie.
        checks = pl.DataFrame(validate(connection, rebuilt))
        writing.result()
    with draft.transaction() as connection:
        append(connection, "ops.validations", checks)
        connection.execute("delete from ops.built_from")
        append(connection, "ops.built_from", pl.DataFrame({"source": list(digests), "digest": list(digests.values())}))
        connection.execute("delete from ops.built_days")
        append(connection, "ops.built_days", pl.concat(days.values()))
        if is_renamed:
            connection.execute("update results.runs set input_digest = null where input_until is not null")
        freshness.mark_stale_runs(connection)
    draft.is_valid = draft.has_new_marts = True
    done.checks = len(checks)
    return done


def _settle_deliveries(
    connection: DuckDBPyConnection, plan: Plan, done: Build, is_whole: bool
) -> dict[str, pl.DataFrame]:
    """Rank the files, and merge each path's versions. Returns the days that `raw` then holds."""
    if days := deliveries.days_to_time(connection):
        with plan.last_events(days, is_whole):
            deliveries.store_timing(connection)
    deliveries.rank(connection)
    done.kept_rows += merge_versions(connection)
    return {source: freshness.day_digests(connection, source) for source in freshness.DAILY_SOURCES}


def _run_dbt(draft: Draft) -> None:
    """Have dbt create every model, as if no day had changed, and keep its queries for filling them."""
    connection = draft.writer()
    for model in Plan(connection).published():  # A later release may no longer have it.
        connection.execute(f"drop {'view' if model.is_view else 'table'} if exists {model.relation}")
    define_changes(connection, {})
    draft.close()
    models, inputs = _DBT.ask("build", _dbt_folder(draft), str(draft.path), draft.memory)
    connection = draft.writer()
    connection.execute(f"drop schema {WORKING_SCHEMA} cascade; truncate ops.dbt_models; truncate ops.job_inputs")
    append(connection, "ops.dbt_models", pl.DataFrame(models, infer_schema_length=None))
    append(connection, "ops.job_inputs", pl.DataFrame(inputs))
    describe_columns(connection)


def _meanings(connection: DuckDBPyConnection) -> dict[tuple[str, str], str]:
    return dict(connection.execute(_MEANINGS).fetchall())
