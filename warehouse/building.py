"""Brings the marts up to date with `raw` and the settings, and lets only valid ones through."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import polars as pl
from duckdb import DuckDBPyConnection

from knockon.warehouse import deliveries, freshness
from knockon.warehouse.publishing import Draft
from knockon.warehouse.reference import reference_versions, write_reference
from knockon.warehouse.schema import append
from knockon.warehouse.settings import WarehouseSettings
from knockon.warehouse.superseding import merge_versions
from knockon.warehouse.validation import VALIDATOR, validate
from knockon.warehouse.workers import Worker

_DBT = Worker("knockon.warehouse.transforming")
_MEANINGS = """
    select ('flights', code), (airport, timezone)::varchar from ops.flight_codes
    union all select ('weather', written_code), (station, airport, cell_id)::varchar from ops.stations
"""


def warm_up(draft: Draft) -> None:
    """Have dbt and Great Expectations start importing, once it is clear that they will be needed."""
    _DBT.start(folder=_dbt_folder(draft))
    VALIDATOR.start()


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
    build = partial(_run_dbt, draft, None if "models" in changed else [*changed, "files"])
    is_whole, is_renamed = bool(references or changed & {"models", "airport_ids"}), False
    say("Building the marts with dbt" if is_whole else "Updating the marts with dbt")
    if not is_whole:
        before = _meanings(connection)
        days = _settle_deliveries(draft, done)
        changes = [freshness.changed_days(draft.writer(), source, now) for source, now in days.items()]
        rebuilt, done.changed_days = build(changes, False), pl.concat(changes)
        # A new file can tell which airport an ID is, or where a station stands, and so change days that it does not hold.
        is_renamed = any(before.get(code, meaning) != meaning for code, meaning in _meanings(draft.writer()).items())
    if is_whole or is_renamed:
        deliveries.forget_timing(draft.writer())
        days = _settle_deliveries(draft, done)
        rebuilt, done.changed_days = build(list(days.values()), True), None
    draft.close()
    say("Validating with Great Expectations")
    checks = pl.DataFrame(validate(draft.path, rebuilt))
    with draft.transaction() as connection:
        append(connection, "ops.validations", checks)
        connection.execute("delete from ops.built_from")
        append(connection, "ops.built_from", pl.DataFrame({"source": list(digests), "digest": list(digests.values())}))
        connection.execute("delete from ops.built_days")
        append(connection, "ops.built_days", pl.concat(days.values()))
        if is_renamed:
            connection.execute("update results.runs set input_digest = null where input_until is not null")
        freshness.mark_stale_runs(connection)
    draft.is_valid = True
    done.checks = len(checks)
    return done


def _settle_deliveries(draft: Draft, done: Build) -> dict[str, pl.DataFrame]:
    """Rank the files, and merge each path's versions. Returns the days that `raw` then holds."""
    if days := deliveries.days_to_time(draft.writer()):
        _ask_dbt(draft, step="time", days=days)
        deliveries.store_timing(draft.writer())
    connection = draft.writer()
    deliveries.rank(connection)
    done.kept_rows += merge_versions(connection)
    return {source: freshness.day_digests(connection, source) for source in freshness.DAILY_SOURCES}


def _run_dbt(
    draft: Draft, sources: list[str] | None, days: list[pl.DataFrame], is_whole: bool
) -> dict[str, list[list[str]] | None]:
    stages = freshness.stages_of(pl.concat(days))
    return _ask_dbt(draft, step="build", changed_sources=sources, stages=stages, is_whole=is_whole)


def _ask_dbt(draft: Draft, **request: Any) -> Any:
    draft.close()
    return _DBT.ask(database=str(draft.path), memory=draft.memory, folder=_dbt_folder(draft), **request)


def _meanings(connection: DuckDBPyConnection) -> dict[tuple[str, str], str]:
    return dict(connection.execute(_MEANINGS).fetchall())
