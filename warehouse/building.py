"""Brings the marts up to date with `raw` and the settings, and lets only valid ones through."""

import hashlib
import json
from collections.abc import Callable, Collection

import polars as pl
from duckdb import DuckDBPyConnection

from knockon.warehouse.publishing import Draft
from knockon.warehouse.readers import LAYOUTS
from knockon.warehouse.reference import reference_versions, write_reference
from knockon.warehouse.schema import append, files_digest
from knockon.warehouse.settings import WarehouseSettings
from knockon.warehouse.validation import VALIDATOR, validate
from knockon.warehouse.workers import Worker
from knockon.warehouse.workspace import PROJECT

_MODEL_FOLDERS = [PROJECT / "warehouse" / folder for folder in ("models", "macros", "seeds")]
_DBT = Worker("knockon.warehouse.transforming")


def warm_up(draft: Draft) -> None:
    """Have dbt and Great Expectations start importing, once it is clear that they will be needed."""
    _DBT.start(**_dbt_places(draft))
    VALIDATOR.start()


def _dbt_places(draft: Draft) -> dict[str, str]:
    return {"database": str(draft.path), "memory": draft.memory, "folder": str(draft.workspace.private / "dbt")}


def build_marts(draft: Draft, settings: WarehouseSettings, say: Callable[[str], None]) -> int:
    """Rebuild and validate what is out of date. Returns the number of checks passed: 0 if nothing was."""
    connection = draft.writer() if draft.is_empty else draft.reader()
    references = reference_versions(settings)
    versions = {"models": files_digest(*_MODEL_FOLDERS), **references, **_file_versions(connection)}
    digests = {name: _digest(version) for name, version in versions.items()}
    built = dict(connection.execute("select source, digest from ops.built_from").fetchall())
    changed = {name for name, digest in digests.items() if built.get(name) != digest}
    if not changed:
        return 0
    warm_up(draft)
    connection = draft.writer()
    for table in sorted(changed & set(references)):
        write_reference(connection, table, settings)
    draft.close()
    say("Building the marts with dbt")
    rebuilt = _DBT.ask(**_dbt_places(draft), changed_sources=None if "models" in changed else [*changed, "files"])
    say("Validating with Great Expectations")
    checks = pl.DataFrame(validate(draft.path, rebuilt))
    with draft.transaction() as connection:
        append(connection, "ops.validations", checks)
        connection.execute("delete from ops.built_from")
        append(connection, "ops.built_from", pl.DataFrame({"source": list(digests), "digest": list(digests.values())}))
        _mark_stale_runs(connection)
    return len(checks)


def input_digest(connection: DuckDBPyConnection, sources: Collection[str]) -> str:
    """Changes whenever one of these raw tables does."""
    built = dict(connection.execute("select source, digest from ops.built_from").fetchall())
    return _digest(json.dumps([built.get(source) for source in sorted(sources)]))


def _file_versions(connection: DuckDBPyConnection) -> dict[str, str]:
    files = connection.execute(
        "select kind, file_id, sha256, hints, mapping from raw.files order by file_id"
    ).fetchall()
    return {
        layout.table: json.dumps([file for kind, *file in files if layout.kind in kind.split("+")])
        for layout in LAYOUTS
    }


def _mark_stale_runs(connection: DuckDBPyConnection) -> None:
    for (sources,) in connection.execute("select distinct input_sources from results.runs").fetchall():
        if sources:
            connection.execute(
                "update results.runs set is_stale = input_digest <> ? where input_sources = ?",
                [input_digest(connection, sources.split(",")), sources],
            )


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
