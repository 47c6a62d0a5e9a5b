"""The worker that runs dbt on a draft, for the models that changed sources call for."""

import json
import os
from collections.abc import Callable, Collection
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from dbt.adapters.duckdb.connections import DuckDBConnectionManager
from dbt.cli.main import dbtRunner

from knockon.warehouse.workspace import PROJECT, connect

_WORKING_SCHEMA = "knockon_working"

Ranges = list[list[str]]  # First and last dates.


def prepare(folder: str) -> Callable[..., Any]:
    # The manifest holds only the draft's file name, which never varies. Nor may the profile, or dbt parses afresh.
    _point_at("warehouse.duckdb", "1GB")
    manifest = _invoke(folder, None, "parse")
    steps: dict[str, Callable[..., Any]] = {"time": _time_deliveries, "build": _build}
    return lambda step, **request: steps[step](manifest, **request)


def _time_deliveries(manifest: Any, database: str, memory: str, folder: str, days: Ranges) -> None:
    """Leave int_last_events in the working schema, for the flights of these days and all surface movements."""
    _point_at(database, memory)
    variables = {"changed_days": {"flights": days, "weather": []}, "reading_margin_days": 0}
    _run(folder, manifest, ["+int_last_events"], variables)
    _let_go()


def _build(
    manifest: Any,
    database: str,
    memory: str,
    folder: str,
    changed_sources: list[str] | None,
    stages: list[dict[str, Ranges]],
    is_whole: bool,
) -> dict[str, Ranges | None]:
    """Rebuild what depends on these raw tables (None is all), near each stage's days. If whole, they are all the days.

    Returns the models whose rows may have changed, each with its rewritten days, or None if it was built whole.
    """
    _point_at(database, memory)
    affected = _affected_models(manifest, changed_sources)
    rewritten = {node.name: None if is_whole else _rewritten_days(node, stages) for node in affected}
    tables = [node for node in affected if node.config.materialized != "view"]
    # A table's old space is only free for its replacement once it has been dropped.
    with connect(Path(database)) as connection:
        for node in tables:
            if rewritten[node.name] is None:
                connection.execute(f"drop table if exists {node.schema}.{node.name}")
    for index, stage in enumerate(stages):
        # A view changes only with its own SQL.
        selected = _with_working_models(manifest, affected if changed_sources is None and index == 0 else tables)
        _run(folder, manifest, selected, {"changed_days": stage})
    _let_go()
    with connect(Path(database)) as connection:
        connection.execute(f"drop schema if exists {_WORKING_SCHEMA} cascade")
    return rewritten


def _run(folder: str, manifest: Any, selected: list[str], variables: dict[str, Any]) -> None:
    options = ("--resource-types", "model", "seed", "--vars", json.dumps(variables), "--select", *selected)
    _invoke(folder, manifest, "build", *options)


def _let_go() -> None:
    """dbt keeps the file open after it returns."""
    DuckDBConnectionManager._ENV.close()
    DuckDBConnectionManager.close_all_connections()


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


def _affected_models(manifest: Any, changed_sources: Collection[str] | None) -> list[Any]:
    """The published models downstream of the changes."""
    models = {key: node for key, node in manifest.nodes.items() if node.resource_type == "model"}
    reached = {
        key for key, source in manifest.sources.items() if changed_sources is None or source.name in changed_sources
    }
    while more := {key for key, node in models.items() if reached & set(node.depends_on_nodes)} - reached:
        reached |= more
    return [node for key, node in models.items() if key in reached and node.schema != _WORKING_SCHEMA]


def _with_working_models(manifest: Any, nodes: list[Any]) -> list[str]:
    """The names of these models and of the working ones that they read, which are not kept between builds."""
    working = {key for key, node in manifest.nodes.items() if node.schema == _WORKING_SCHEMA}
    selected = {node.unique_id for node in nodes}
    while more := {parent for key in selected for parent in manifest.nodes[key].depends_on_nodes} & working - selected:
        selected |= more
    return [manifest.nodes[key].name for key in selected]


def _rewritten_days(node: Any, stages: list[dict[str, Ranges]]) -> Ranges | None:
    if node.config.materialized != "by_day":
        return None
    _, sources, margin = node.config.meta["days"]
    return [
        [str(date.fromisoformat(first) - timedelta(margin)), str(date.fromisoformat(last) + timedelta(margin))]
        for stage in stages
        for source in sources
        for first, last in stage[source]
    ]
