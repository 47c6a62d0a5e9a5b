"""Writes the published tables as Parquet, for tools without a DuckDB driver."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.parse import quote

from knockon.warehouse.errors import KnockonError
from knockon.warehouse.store.workspace import Workspace

# The other views of `marts` are the jobs' inputs, some with tens of rows a flight.
_PLAIN_VIEWS = ["route_performance", "airport_traffic", "arrival_series"]
# The default level takes a fifth longer, for files a tenth smaller.
_FORMAT = "format parquet, compression zstd, compression_level 1"
_TABLES = """
    select table_schema, table_name,
        table_schema in ('marts', 'latest', 'results') and table_name <> 'models'
            and (table_schema <> 'marts' or table_type <> 'VIEW' or list_contains(?, table_name))
        or table_schema = 'ops' and table_name in ('files', 'rejected_rows', 'doubted_values', 'validations') as is_usual
    from information_schema.tables where table_catalog = current_database() order by all
"""


class Exported(NamedTuple):
    rows: int
    tables: int
    known_tables: int
    is_simulated: bool


def export_parquet(workspace: Workspace, folder: Path, names: Sequence[str], memory: str) -> Exported:
    """One file a table, as SCHEMA/TABLE.parquet. None replaces an earlier export's until all are written."""
    if folder.resolve().is_relative_to(workspace.inbox):
        raise KnockonError("A refresh would load an export in the inbox. Name another folder.")
    with workspace.read(memory) as connection:
        known = {f"{row[0]}.{row[1]}": row for row in connection.execute(_TABLES, [_PLAIN_VIEWS]).fetchall()}
        if unknown := [name for name in names if name not in known]:
            raise KnockonError(f"{unknown[0]} is no table. Name one with its schema, such as marts.flights.")
        chosen = [known[name] for name in dict.fromkeys(names)] or [row for row in known.values() if row[2]]
        [(is_simulated,)] = connection.execute(
            "select coalesce(bool_or(is_simulated), false) from ops.files"
        ).fetchall()
        options = f"{_FORMAT}, kv_metadata {{has_simulated_data: '{str(is_simulated).lower()}'}}"
        connection.execute("set preserve_insertion_order = false")  # Keeping it takes a third longer on a large table.
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".export-", dir=folder) as scratch:
            rows = 0
            for index, (schema, table, _) in enumerate(chosen):
                source = ".".join('"' + part.replace('"', '""') + '"' for part in (schema, table))
                copying = connection.execute(f"copy (from {source}) to ? ({options})", [f"{scratch}/{index}"])
                rows += copying.fetchall()[0][0]
            for index, (schema, table, _) in enumerate(chosen):
                file = folder / _file_name(schema) / f"{_file_name(table)}.parquet"
                file.parent.mkdir(exist_ok=True)
                Path(scratch, str(index)).replace(file)
    return Exported(rows, len(chosen), len(known), is_simulated)


def _file_name(name: str) -> str:
    return quote(name, safe="").replace(".", "%2E")
