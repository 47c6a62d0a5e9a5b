"""Writes what dbt needs besides the users' files: the list of the world's airports, and the settings."""

from importlib.resources import files

import polars as pl
from duckdb import DuckDBPyConnection

from knockon.warehouse.ingest.readers.airport_ids import zone_at
from knockon.warehouse.settings import WarehouseSettings, carried_by
from knockon.warehouse.store.carrying import add_raw_columns
from knockon.warehouse.store.schema import append


def reference_versions(settings: WarehouseSettings) -> dict[str, str]:
    """For each table written here, a text that changes when its rows would."""
    from airportsdata import __version__

    return {
        "world_airports": __version__,
        "user_airports": settings.model_dump_json(include={"airports"}),
        "series_settings": settings.series.model_dump_json(),
        "turn_settings": settings.turns.model_dump_json(),
        "carried_columns": str(carried_by(settings.mappings)),
        "cost_settings": str(float(settings.cost_per_min)),
    }


def write_reference(connection: DuckDBPyConnection, table: str, settings: WarehouseSettings) -> None:
    connection.execute(f"delete from raw.{table}")
    if table == "world_airports":
        rows = pl.read_csv((files("airportsdata") / "airports.csv").read_bytes(), infer_schema=False).select(
            "iata", "icao", "name", "country", region="subd", latitude="lat", longitude="lon", timezone="tz"
        )
    elif table == "user_airports":
        rows = pl.DataFrame(
            {
                **airport.model_dump(),
                "airport": code,
                "located_timezone": zone_at(airport.latitude, airport.longitude),
            }
            for code, airport in settings.airports.items()
        )
    elif table == "turn_settings":
        turns = [{"needed_min": settings.turns.default_min}, *(turn.model_dump() for turn in settings.turns.set)]
        rows = pl.DataFrame(turns, infer_schema_length=None).with_row_index("position")
        rows = rows.with_columns(is_default=pl.col("position") == 0)
    elif table == "carried_columns":
        add_raw_columns(connection, columns := carried_by(settings.mappings))
        rows = pl.DataFrame(columns)
    elif table == "cost_settings":
        rows = pl.DataFrame({"cost_per_min": [settings.cost_per_min]})
    else:
        rows = pl.DataFrame([settings.series.model_dump()])
    append(connection, f"raw.{table}", rows)
