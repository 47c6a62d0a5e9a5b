"""Creates the tables that Python writes. The dbt source files are their only definition."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

import polars as pl
import pyarrow as pa
import yaml
from duckdb import DuckDBPyConnection

from knockon.warehouse.digests import models_digest
from knockon.warehouse.store.workspace import FORMAT_VERSION, PROJECT, literal

_MODELS = PROJECT / "warehouse" / "models"
_ROW_GROUP = 122_880

# A run on chosen dates stands in only until there is one on all of them, and a replay until there is either.
_LATEST_RUNS = """
    select * from results.runs
    where status = 'success' and variant in ('default', 'period', 'replay')
    qualify row_number() over (
        partition by job, subject order by variant = 'default' desc, variant = 'period' desc, started_at_utc desc
    ) = 1
"""


@dataclass(frozen=True)
class SourceTable:
    schema: str
    name: str
    description: str
    columns: list[dict[str, Any]]


@cache
def source_tables() -> list[SourceTable]:
    return [
        SourceTable(source["schema"], table["name"], table["description"], table["columns"])
        for folder in ("sources", "jobs")
        for file in sorted((_MODELS / folder).glob("*.yml"))
        for source in yaml.load(file.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader)).get("sources", [])
        for table in source["tables"]
    ]


def append(connection: DuckDBPyConnection, table: str, rows: pl.DataFrame) -> None:
    """Insert rows by column name."""
    if rows.is_empty():
        return
    batches = rows.to_arrow(compat_level=pl.CompatLevel.newest()).to_batches(_ROW_GROUP)
    connection.register("new_rows", pa.RecordBatchReader.from_batches(batches[0].schema, batches))
    connection.execute(f"insert into {table} by name from new_rows")
    connection.unregister("new_rows")


def has_current_tables(connection: DuckDBPyConnection) -> bool:
    return connection.execute("select sources_digest from ops.workspace").fetchall() == [(models_digest(),)]


def create_source_tables(connection: DuckDBPyConnection) -> None:
    """Add whatever tables and columns the database lacks, and the `latest` views over the results."""
    digest = models_digest()
    is_new = not connection.execute("from duckdb_schemas() where schema_name = 'ops'").fetchall()
    if not is_new and has_current_tables(connection):
        return
    present = set(connection.execute("select schema_name, table_name, column_name from duckdb_columns()").fetchall())
    statements = ["create schema if not exists latest"]
    for table in source_tables():
        name = f"{table.schema}.{table.name}"
        columns = {column["name"]: f'"{column["name"]}" {column["data_type"]}' for column in table.columns}
        if any(found[:2] == (table.schema, table.name) for found in present):
            missing = [sql for column, sql in columns.items() if (table.schema, table.name, column) not in present]
            statements += [f"alter table {name} add column {sql}" for sql in missing]
        else:
            statements += [
                f"create schema if not exists {table.schema}",
                f"create table {name} ({', '.join(columns.values())})",
            ]
        statements += _comments("table", name, table.description, table)
    for table in sorted(source_tables(), key=lambda table: table.name != "runs"):
        if table.schema == "results":
            statements += _latest_view(table)
    if is_new:
        statements.append("insert into ops.workspace default values")
    statements.append(f"update ops.workspace set format_version = {FORMAT_VERSION}, sources_digest = '{digest}'")
    connection.execute(f"begin; {'; '.join(statements)}; commit")


def _latest_view(table: SourceTable) -> list[str]:
    rows = f"select * from results.{table.name} where run_id in (select run_id from latest.runs)"
    if table.name.endswith(("_predictions", "_forecasts")) and any(
        column["name"] == "model" for column in table.columns
    ):
        rows += " and model = 'default'"
    name = f"latest.{table.name}"
    return [
        f"create or replace view {name} as {_LATEST_RUNS if table.name == 'runs' else rows}",
        *_comments("view", name, f"{table.description} Only the newest successful ordinary runs.", table),
    ]


def _comments(kind: str, name: str, description: str, table: SourceTable) -> list[str]:
    def comment(text: str) -> str:
        return literal(re.sub(r"{{ doc\(.(\w+).\) }}", lambda call: _doc_blocks()[str(call[1])], text).strip())

    return [f"comment on {kind} {name} is {comment(description)}"] + [
        f'comment on column {name}."{column["name"]}" is {comment(column["description"])}' for column in table.columns
    ]


@cache
def _doc_blocks() -> dict[str, str]:
    """These tables must exist before dbt runs, so it cannot be asked."""
    text = "".join(file.read_text(encoding="utf-8") for file in _MODELS.rglob("*.md"))
    return dict(re.findall(r"{% docs (\w+) %}(.*?){% enddocs %}", text, re.DOTALL))
