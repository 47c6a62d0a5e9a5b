"""Prints results and rows."""

import csv
import sys
from collections.abc import Iterator
from io import TextIOWrapper
from itertools import groupby
from typing import TYPE_CHECKING, Any

from knockon.flows.findings import as_json
from knockon.flows.results import Result
from knockon.flows.tables import Table
from knockon.warehouse.errors import KnockonError

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_MOST_ROWS = 200


def prepare_output() -> None:
    """Windows gives a redirected stream its old code page, which lacks most letters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")


def print_result(result: Result, is_json: bool) -> None:
    if is_json:
        print(as_json(result.to_dict()))
    elif result.findings:
        print(result, flush=True)


def print_error(error: KnockonError, is_json: bool) -> None:
    if is_json:
        print(as_json({**(error.result.to_dict() if error.result else {}), "error": str(error)}))
    elif error.result:
        print_result(error.result, is_json)
    print(f"Error: {error}", file=sys.stderr)


def print_table(cursor: DuckDBPyConnection) -> None:
    rows = cursor.fetchmany(_MOST_ROWS + 1)
    print(Table.of(_names(cursor), rows[:_MOST_ROWS]))
    if len(rows) > _MOST_ROWS:
        print(f"(the first {_MOST_ROWS} rows; --csv prints all)")


def print_csv(cursor: DuckDBPyConnection) -> None:
    def as_cell(value: object) -> object:
        if isinstance(value, str):  # A spreadsheet would run text that starts like a formula.
            return "'" + value if value.startswith(("=", "+", "-", "@", "\t", "\r")) else value
        return str(value).lower() if isinstance(value, bool) else value

    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(_names(cursor))
    writer.writerows(map(as_cell, row) for row in _rows(cursor))


def print_json(cursor: DuckDBPyConnection) -> None:
    names = _names(cursor)
    if len(set(names)) < len(names):
        raise KnockonError("Two columns have the same name, which JSON cannot hold. Rename one with `as`.")
    print("[", end="")
    for index, row in enumerate(_rows(cursor)):
        print(",\n" * bool(index) + as_json(dict(zip(names, row, strict=True))), end="")
    print("]")


def print_dictionary(cursor: DuckDBPyConnection) -> None:
    print(
        "# Data dictionary\n\n`knockon dictionary` writes this page from the dbt descriptions that a warehouse stores."
    )
    print("Each table of `results` also has a view in `latest`, with the same columns.")
    for (table, description), columns in groupby(_rows(cursor), lambda row: row[:2]):
        print(f"\n## {table}\n\n{description}\n\n| Column | Type | Meaning |\n| --- | --- | --- |")
        for _, _, name, data_type, meaning in columns:
            print(f"| `{name}` | {data_type} | {meaning or ''} |")


def _names(cursor: DuckDBPyConnection) -> list[str]:
    return [column[0] for column in cursor.description or ()]


def _rows(cursor: DuckDBPyConnection) -> Iterator[tuple[Any, ...]]:
    while rows := cursor.fetchmany(10_000):
        yield from rows
