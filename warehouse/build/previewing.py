"""Builds the marts for a file of flights beside the loaded days around it, without adding it to the warehouse."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from duckdb import DuckDBPyConnection

from knockon.warehouse.build.building import build_marts
from knockon.warehouse.build.freshness import DAILY_SOURCES
from knockon.warehouse.build.updating import Plan
from knockon.warehouse.errors import KnockonError
from knockon.warehouse.ingest.loading import load_file
from knockon.warehouse.ingest.readers import GRAINS
from knockon.warehouse.ingest.readers.flights import FlightTable
from knockon.warehouse.settings import FileHints, LoadOptions, WarehouseSettings
from knockon.warehouse.store.publishing import Draft
from knockon.warehouse.store.workspace import PROJECT, Workspace, connect, literal
from knockon.warehouse.validation import start_validator


@contextmanager
def preview_flights(
    current: Draft,
    path: Path,
    hints: FileHints,
    settings: WarehouseSettings,
    today: date,
    days_back: int,
    say: Callable[[str], None],
) -> Iterator[tuple[Draft, int]]:
    """The preview, with the days around today too, and the file's id. It comes first, so its flights carry that id."""
    workspace = Workspace(current.workspace.private / "preview")
    workspace.create()
    preview = Draft(workspace, current.memory)
    preview.discard()
    current.close()
    source = current.path if current.path.exists() else current.workspace.published
    attach = f"attach {literal(source)} as loaded (read_only)"
    try:
        _copy_structure(attach, workspace.published)
        loaded = load_file(preview, path, LoadOptions(**hints.model_dump()), settings.mappings, start_validator)
        if loaded.layouts != {FlightTable} or loaded.file_id is None:
            raise KnockonError(f"{path} is no table of flights.")
        connection = preview.writer()
        connection.execute(attach)
        days = f"unnest(range(flight_date - {days_back}, flight_date + 3, interval 1 day))::date"
        near = (
            f"(select {days} from (select flight_date from raw.flights where file_id = 1 union select date '{today}'))"
        )
        tables = {table: f"{grain.date} in {near} or {grain.date} is null" for table, grain in GRAINS.items()}
        for table, condition in (tables | {"deliveries": "true"}).items():
            rows = f"select * replace (file_id + 1 as file_id) from loaded.raw.{table}"
            connection.execute(f"insert into raw.{table} by name {rows} where {condition}")
        connection.execute("detach loaded")
        build_marts(preview, settings, say)
        _borrow_turn_times(preview.writer(), attach)
        yield preview, loaded.file_id
    finally:
        preview.discard()
        workspace.published.unlink(missing_ok=True)


def _borrow_turn_times(connection: DuckDBPyConnection, attach: str) -> None:
    """The preview has too few days to learn its own."""
    connection.execute(
        f"""
        {attach};
        create temp table served as select carrier, airport, month from ops.learned_turns;
        truncate ops.learned_turns;
        insert into ops.learned_turns from loaded.ops.learned_turns;
        insert into ops.learned_turns by name from served except select carrier, airport, month from ops.learned_turns;
        drop table served;
        detach loaded
        """
    )
    Plan(connection).update(["turn_settings"], [{source: [] for source in DAILY_SOURCES}], is_whole=False)


def _copy_structure(attach: str, target: Path) -> None:
    """The tables, seeds and queries that dbt gave the warehouse, so that it need not run again."""
    for leftover in target.parent.glob(f"{target.name}*"):
        leftover.unlink()
    seeds = [f"raw.{seed.stem}" for seed in (PROJECT / "warehouse" / "seeds").glob("*.csv")]
    with connect(target) as connection:
        connection.execute(f"{attach}; copy from database loaded to warehouse (schema)")
        for table in ("ops.workspace", "ops.dbt_models", "raw.carried_columns", *seeds):
            connection.execute(f"insert into {table} from loaded.{table}")
        connection.execute(
            "insert into ops.built_from from loaded.ops.built_from where source in ('models', 'carried_columns')"
        )
