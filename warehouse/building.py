"""Brings the marts up to date with `raw` and the settings, and lets only valid ones through."""

from collections.abc import Callable
from functools import partial

import polars as pl
from duckdb import DuckDBPyConnection

from knockon.warehouse import freshness
from knockon.warehouse.publishing import Draft
from knockon.warehouse.reference import reference_versions, write_reference
from knockon.warehouse.schema import append
from knockon.warehouse.settings import WarehouseSettings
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


def build_marts(draft: Draft, settings: WarehouseSettings, say: Callable[[str], None]) -> int:
    """Rebuild and validate what is out of date. Returns the number of checks passed: 0 if nothing was."""
    connection = draft.writer() if draft.is_empty else draft.reader()
    digests, built = freshness.source_digests(connection, settings), freshness.built_digests(connection)
    changed = {name for name, digest in digests.items() if built.get(name) != digest}
    if not changed:
        return 0
    warm_up(draft)
    connection, draft.is_valid = draft.writer(), False
    references = changed & set(reference_versions(settings))
    for table in sorted(references):
        write_reference(connection, table, settings)
    days = {source: freshness.day_digests(connection, source) for source in freshness.DAILY_SOURCES}
    build = partial(_run_dbt, draft, say, None if "models" in changed else [*changed, "files"])
    is_whole, is_renamed = bool(references or changed & {"models", "airport_ids"}), False
    if not is_whole:
        before = _meanings(connection)
        rebuilt = build([freshness.changed_days(connection, source, now) for source, now in days.items()], False)
        # A new file can tell which airport an ID is, or where a station stands, and so change days that it does not hold.
        is_renamed = any(before.get(code, meaning) != meaning for code, meaning in _meanings(draft.writer()).items())
    if is_whole or is_renamed:
        rebuilt = build(list(days.values()), True)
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
    return len(checks)


def _run_dbt(
    draft: Draft, say: Callable[[str], None], sources: list[str] | None, days: list[pl.DataFrame], is_whole: bool
) -> dict[str, list[list[str]] | None]:
    draft.close()
    say("Building the marts with dbt" if is_whole else "Updating the marts with dbt")
    places = {"database": str(draft.path), "memory": draft.memory, "folder": _dbt_folder(draft)}
    return _DBT.ask(**places, changed_sources=sources, stages=freshness.stages_of(pl.concat(days)), is_whole=is_whole)


def _meanings(connection: DuckDBPyConnection) -> dict[tuple[str, str], str]:
    return dict(connection.execute(_MEANINGS).fetchall())
