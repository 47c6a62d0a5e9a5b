"""Builds the marts for a file of flights beside the loaded days around it, without adding it to the warehouse."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from duckdb import ConstantExpression, DuckDBPyConnection

from knockon.warehouse.building import build_marts
from knockon.warehouse.errors import UserError
from knockon.warehouse.loading import load_file
from knockon.warehouse.publishing import Draft
from knockon.warehouse.readers import GRAINS
from knockon.warehouse.readers.flights import FlightTable
from knockon.warehouse.settings import FileHints, LoadOptions, WarehouseSettings
from knockon.warehouse.workspace import Workspace


@contextmanager
def preview_flights(
    current: Draft, path: Path, hints: FileHints, settings: WarehouseSettings, say: Callable[[str], None]
) -> Iterator[tuple[DuckDBPyConnection, int]]:
    """A connection to the preview, and the file's id in it. It comes first there, so its flights carry that id."""
    workspace = Workspace(current.workspace.private / "preview")
    workspace.create()
    preview = Draft(workspace, current.memory)
    preview.discard()
    try:
        loaded = load_file(preview, path, LoadOptions(**hints.model_dump()), settings.mappings)
        if loaded.layouts != {FlightTable} or loaded.file_id is None:
            raise UserError(f"{path} is no table of flights.")
        current.close()
        connection, source = preview.writer(), current.path if current.path.exists() else current.workspace.published
        connection.execute(f"attach {ConstantExpression(str(source))} as loaded (read_only)")
        # The features look back 15 days.
        days = "unnest(range(flight_date - 15, flight_date + 2, interval 1 day))::date"
        near = f"(select {days} from (select distinct flight_date from raw.flights where file_id = 1))"
        tables = {table: f"{grain.date} in {near} or {grain.date} is null" for table, grain in GRAINS.items()}
        for table, condition in (tables | {"deliveries": "true"}).items():
            rows = f"select * replace (file_id + 1 as file_id) from loaded.raw.{table}"
            connection.execute(f"insert into raw.{table} by name {rows} where {condition}")
        connection.execute("detach loaded")
        build_marts(preview, settings, say)
        yield preview.reader(), loaded.file_id
    finally:
        preview.discard()
