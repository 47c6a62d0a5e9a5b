"""BTS's Master Coordinate table, which gives each DOT airport ID its code and place."""

import polars as pl

from knockon.warehouse.ingest.readers.layout import (
    CODE,
    FLAG,
    NUMBER,
    TEXT,
    WHOLE,
    Column,
    Grain,
    Header,
    Layout,
    Source,
)


class AirportIdTable(Layout):
    label = "the Master Coordinate table"
    source = Source("airport_ids", "airport IDs", Grain("airport_id, sequence_id, airport", "''"))

    columns = {
        "airport_id": Column(WHOLE, "AIRPORT_ID"),
        "sequence_id": Column(NUMBER, "AIRPORT_SEQ_ID"),
        "airport": Column(CODE, "AIRPORT"),
        "name": Column(TEXT, "DISPLAY_AIRPORT_NAME"),
        "latitude": Column(NUMBER, "LATITUDE"),
        "longitude": Column(NUMBER, "LONGITUDE"),
        "is_latest": Column(FLAG, "AIRPORT_IS_LATEST"),
    }

    @classmethod
    def resembles(cls, found: set[str]) -> bool:
        return "airport_id" in found

    def __init__(self, header: Header) -> None:
        super().__init__(header)
        self.require(airport=header.has("airport"))

    def needed(self) -> dict[str, pl.Expr]:
        return {"airport ID": pl.col("airport_id"), "airport code": pl.col("airport")}

    def finish(self, rows: pl.DataFrame) -> pl.DataFrame:
        places = rows.select("latitude", "longitude").iter_rows()
        return rows.with_columns(timezone=pl.Series([zone_at(*place) for place in places], dtype=pl.String))


def zone_at(latitude: float | None, longitude: float | None) -> str | None:
    from tzfpy import get_tz

    if latitude is None or longitude is None or abs(latitude) > 90 or abs(longitude) > 180:
        return None
    return get_tz(longitude, latitude) or None
