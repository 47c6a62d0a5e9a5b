"""Makes room in the warehouse for the columns that a user's mappings carry."""

import re
from collections import Counter
from pathlib import Path

from duckdb import DuckDBPyConnection

from knockon.warehouse.errors import KnockonError
from knockon.warehouse.settings import Carried
from knockon.warehouse.store.workspace import PROJECT, literal

MOST_CARRIED = 20
_TYPES = {"label": "varchar", "amount": "double"}
_COMMENTS = {
    "label": "Text from your files, carried by a mapping in knockon.toml.",
    "amount": "A number from your files, carried by a mapping in knockon.toml. Totals count it at the flight's origin.",
}


def add_raw_columns(connection: DuckDBPyConnection, columns: list[Carried]) -> None:
    present = set(connection.table("raw.flights").columns)
    if columns:
        _check(columns)
    for column in (column for column in columns if column.raw_name not in present):
        connection.execute(f"alter table raw.flights add column {column.raw_name} {_TYPES[column.role]}")


def describe_columns(connection: DuckDBPyConnection) -> None:
    """dbt comments only on the columns that its YAML names."""
    found = connection.execute(
        "select table_name, name, role from duckdb_columns() join raw.carried_columns on column_name = name"
        " where schema_name = 'marts' and comment is null and table_name in (select name from ops.dbt_models)"
    )
    for table, name, role in found.fetchall():
        connection.execute(f'comment on column marts."{table}"."{name}" is {literal(_COMMENTS[role])}')


def _check(columns: list[Carried]) -> None:
    names = Counter(column.name for column in columns)
    if len(names) > MOST_CARRIED:
        raise KnockonError(f"knockon.toml carries {len(names)} columns, and the limit is {MOST_CARRIED}.")
    if both := [name for name, count in names.items() if count > 1]:
        raise KnockonError(f"knockon.toml has {both[0]} among both labels and amounts. Give one another name.")
    if taken := sorted(names.keys() & _names_in_use()):
        raise KnockonError(
            f"knockon.toml carries a column as {taken[0]}, a name that knockon uses itself. Try my_{taken[0]}."
        )


def _names_in_use() -> set[str]:
    """Those of the models that see the carried columns, where one of the same name would take its place."""
    folder = PROJECT / "warehouse"
    texts = [_read(file) for file in (folder / "macros").glob("*.sql")]
    for model in (folder / "models").rglob("*.sql"):
        if "ref('flights')" in (text := _read(model)) or model.stem == "flights":
            texts += [text, *re.findall(r"name: \w+", "".join(map(_read, model.parent.glob(f"{model.stem}.yml"))))]
    return set(re.findall(r"\w+", re.sub(r"--[^\n]*|{#.*?#}", "", "\n".join(texts), flags=re.DOTALL)))


def _read(file: Path) -> str:
    return file.read_text(encoding="utf-8")
