"""The worker that runs dbt. It gives a draft its seeds, tables, views and comments, and hands back what it compiled."""

import os
from functools import cache
from graphlib import TopologicalSorter
from types import CodeType
from typing import Any

import jinja2
import parsedatetime
from dbt.adapters.duckdb.connections import DuckDBConnectionManager
from dbt.cli.main import dbtRunner
from dbt_common.clients.jinja import MacroFuzzEnvironment

from knockon.warehouse.store.workspace import PROJECT

Row = dict[str, Any]
_parsed: list[Any] = []  # One manifest serves every workspace.
# dbt would compile the same date patterns twice for each statement's result, which is a quarter of its time.
parsedatetime.Constants = cache(parsedatetime.Constants)
_templates: dict[tuple[type, str], CodeType] = {}


def _compile_once(environment: jinja2.Environment, source: str) -> CodeType:
    """Half of dbt's parsing goes to the same few `doc` calls, which it compiles again for each column."""
    if (key := (type(environment), source)) not in _templates:
        _templates[key] = jinja2.Environment.compile(environment, source)
    return _templates[key]


MacroFuzzEnvironment.compile = _compile_once  # type: ignore[method-assign, assignment]


def prepare(folder: str) -> None:
    if not _parsed:
        # The manifest holds only the draft's file name, which never varies. Nor may the profile, or dbt parses afresh.
        _point_at("warehouse.duckdb", "1GB")
        _parsed.append(_invoke(folder, None, "parse"))


def build(folder: str, database: str, memory: str) -> tuple[list[Row], list[Row]]:
    """Returns the rows of ops.dbt_models and of ops.job_inputs."""
    prepare(folder)
    [manifest] = _parsed
    _point_at(database, memory)
    results = _invoke(folder, manifest, "build", "--resource-types", "model", "seed")
    # dbt keeps the file open after it returns.
    DuckDBConnectionManager._ENV.close()
    DuckDBConnectionManager.close_all_connections()
    nodes = {result.node.unique_id: result.node for result in results}
    hooks = [
        {"name": node.name, "query": node.compiled_code} for node in nodes.values() if node.resource_type == "operation"
    ]
    models = {key: node for key, node in nodes.items() if node.resource_type == "model"}
    order = TopologicalSorter(
        {key: sorted(models.keys() & set(models[key].depends_on_nodes)) for key in sorted(models)}
    )
    rows = hooks + [_describe(manifest, models[key]) for key in order.static_order()]
    inputs = [
        {"job": exposure.name, "model": key.rpartition(".")[2], "source": source}
        for exposure in manifest.exposures.values()
        for key in exposure.depends_on.nodes
        for source in sorted(_sources(manifest, key, is_for_a_job=True))
    ]
    return [row | {"position": position} for position, row in enumerate(rows)], inputs


def _describe(manifest: Any, node: Any) -> Row:
    if node.config.materialized not in ("table", "view") or node.config.pre_hook or node.config.post_hook:
        raise ValueError(f"A load can update only plain tables and views, and {node.name} is neither.")
    column, sources, margin = node.config.meta.get("days", (None, None, None))
    return {
        "name": node.name,
        "relation": f"{node.schema}.{node.alias}",
        "is_view": node.config.materialized == "view",
        "query": node.compiled_code,
        "parents": [manifest.nodes[key].name for key in node.depends_on_nodes if key.startswith("model.")],
        "sources": sorted(_sources(manifest, node.unique_id)),
        "day_column": column,
        "day_sources": sources,
        "day_margin": margin,
        "day_reach": node.config.meta.get("reach", 0),
    }


def _sources(manifest: Any, key: str, is_for_a_job: bool = False) -> set[str]:
    """The raw tables behind a model."""
    seen, waiting = {key}, [key]
    while waiting:
        if node := manifest.nodes.get(waiting.pop()):
            through = node.config.meta.get("lineage_through") if is_for_a_job else None
            parents = {each for each in node.depends_on_nodes if not through or each.rpartition(".")[2] in through}
            waiting += parents - seen
            seen |= parents
    return {manifest.sources[each].name for each in seen & manifest.sources.keys()}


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
