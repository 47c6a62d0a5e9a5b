"""Runs dbt on the draft, for the models that changed sources call for."""

import os
from collections.abc import Collection
from typing import Any

from knockon.warehouse.publishing import Draft
from knockon.warehouse.schema import PROJECT

WORKING_SCHEMA = "working"


def run_dbt(draft: Draft, changed_sources: Collection[str] | None) -> set[str]:
    """Rebuild what depends on these raw tables, or everything for None. Returns the names of the rebuilt models."""
    draft.close()
    os.environ.update(KNOCKON_DBT_DATABASE=str(draft.path), KNOCKON_DBT_MEMORY=draft.memory, DO_NOT_TRACK="1")
    from dbt.adapters.duckdb.connections import DuckDBConnectionManager

    try:
        manifest = _invoke(draft, None, "parse")
        selected = _models_to_build(manifest, changed_sources)
        # A table's old space is only free for its replacement once it has been dropped.
        for node in selected:
            if node.config.materialized == "table":
                draft.writer().execute(f"drop table if exists {node.schema}.{node.name}")
        draft.close()
        if selected:
            names = [node.name for node in selected]
            _invoke(draft, manifest, "build", "--resource-types", "model", "seed", "--select", *names)
    finally:
        # dbt keeps the file open after it returns.
        if DuckDBConnectionManager._ENV is not None:
            DuckDBConnectionManager._ENV.close()
        DuckDBConnectionManager.close_all_connections()
    draft.writer().execute(f"drop schema if exists {WORKING_SCHEMA} cascade")
    return {node.name for node in selected}


def _invoke(draft: Draft, manifest: Any, *arguments: str) -> Any:
    from dbt.cli.main import dbtRunner

    folder = draft.workspace.private / "dbt"
    outcome = dbtRunner(manifest).invoke(
        [
            *arguments,
            *("--project-dir", str(PROJECT), "--profiles-dir", str(PROJECT), "--target", "scratch"),
            *("--target-path", str(folder), "--log-path", str(folder)),
            *("--log-level", "none", "--log-level-file", "info", "--no-write-json", "--no-send-anonymous-usage-stats"),
        ]
    )
    if not outcome.success:
        causes = [outcome.exception] if outcome.exception else [r.message for r in outcome.result if r.status == "error"]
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
    # A working model that only feeds unchanged marts is not needed.
    selected = {key for key in selected if key in models and models[key].schema != WORKING_SCHEMA}
    working = {key for key, node in models.items() if node.schema == WORKING_SCHEMA}
    while more := {parent for key in selected for parent in models[key].depends_on_nodes} & working - selected:
        selected |= more
    return [models[key] for key in selected]
