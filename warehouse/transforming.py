"""The worker that runs dbt on a draft, for the models that changed sources call for."""

import os
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from dbt.adapters.duckdb.connections import DuckDBConnectionManager
from dbt.cli.main import dbtRunner

from knockon.warehouse.workspace import PROJECT, connect

_WORKING_SCHEMA = "working"


def prepare(database: str, memory: str, folder: str) -> Callable[..., list[str]]:
    _point_at(database, memory)
    # The manifest names no folder, only the draft's file name, which is the same in every workspace.
    manifest = _invoke(folder, None, "parse")
    return lambda **request: _build(manifest, **request)


def _build(manifest: Any, database: str, memory: str, folder: str, changed_sources: list[str] | None) -> list[str]:
    """Rebuild what depends on these raw tables, or everything for None. Returns the names of the rebuilt models."""
    _point_at(database, memory)
    selected = _models_to_build(manifest, changed_sources)
    names = [node.name for node in selected]
    # A table's old space is only free for its replacement once it has been dropped.
    with connect(Path(database)) as connection:
        for node in selected:
            if node.config.materialized == "table":
                connection.execute(f"drop table if exists {node.schema}.{node.name}")
    _invoke(folder, manifest, "build", "--resource-types", "model", "seed", "--select", *names)
    # dbt keeps the file open after it returns.
    DuckDBConnectionManager._ENV.close()
    DuckDBConnectionManager.close_all_connections()
    with connect(Path(database)) as connection:
        connection.execute(f"drop schema if exists {_WORKING_SCHEMA} cascade")
    return names


def _point_at(database: str, memory: str) -> None:
    os.environ.update(KNOCKON_DBT_DATABASE=database, KNOCKON_DBT_MEMORY=memory)


def _invoke(folder: str, manifest: Any, *arguments: str) -> Any:
    outcome = dbtRunner(manifest).invoke(
        [
            *arguments,
            *("--project-dir", str(PROJECT), "--profiles-dir", str(PROJECT), "--target", "scratch"),
            *("--target-path", folder, "--log-path", folder, "--log-file-max-bytes", "1000000"),
            *("--log-level", "none", "--log-level-file", "info", "--no-write-json", "--no-send-anonymous-usage-stats"),
        ]
    )
    if not outcome.success:
        causes = (
            [outcome.exception] if outcome.exception else [r.message for r in outcome.result if r.status == "error"]
        )
        raise RuntimeError(f"dbt failed: {'; '.join(map(str, causes))}")
    return outcome.result


def _models_to_build(manifest: Any, changed_sources: Collection[str] | None) -> list[Any]:
    """Everything downstream of the changes, and the working models that those read, which are not kept."""
    models = {key: node for key, node in manifest.nodes.items() if node.resource_type in ("model", "seed")}
    if changed_sources is None:
        return list(models.values())
    selected = {key for key, source in manifest.sources.items() if source.name in changed_sources}
    while more := {key for key, node in models.items() if selected & set(node.depends_on_nodes)} - selected:
        selected |= more
    working = {key for key, node in models.items() if node.schema == _WORKING_SCHEMA}
    selected = selected & set(models) - working
    while more := {parent for key in selected for parent in models[key].depends_on_nodes} & working - selected:
        selected |= more
    return [models[key] for key in selected]
