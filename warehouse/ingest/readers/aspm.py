"""The FAA's ASPM Airport Analysis report, by hour."""

import re
from datetime import datetime

import polars as pl

from knockon.warehouse.errors import UnreadableFile
from knockon.warehouse.ingest.readers import cells
from knockon.warehouse.ingest.readers.layout import (
    CODE,
    DAY,
    NUMBER,
    WHOLE,
    Column,
    Grain,
    Header,
    Layout,
    Mart,
    Parser,
    Source,
)


def _hour(cell: str, spelling: cells.Spelling) -> int:
    hour = cells.clock(cell, spelling) / 60 if ":" in cell else cells.number(cell, spelling)
    if hour not in range(24):
        raise ValueError("is not an hour from 0 to 23")
    return int(hour)


_HOUR = Parser(_hour, pl.Int16)
_PERCENT = Parser(lambda cell, spelling: cells.number(cell.rstrip(" %") or cell, spelling), pl.Float64)


class AspmTable(Layout):
    label = "an ASPM Airport Analysis report"
    source = Source(
        "aspm",
        "ASPM hours",
        Grain("airport, local_date, local_hour, utc_hour", "airport", "local_date + to_hours(local_hour)"),
        Mart("aspm_hourly", "airport, hour_utc", "local_date"),
        "int_aspm_rows",
    )

    columns = {
        "airport": Column(CODE, "Facility airport"),
        "local_date": Column(DAY, "Date report_date"),
        "local_hour": Column(_HOUR, "Hour Local_Hour"),
        "utc_hour": Column(_HOUR, "GMT_Hour"),
        "scheduled_departures": Column(WHOLE, "Scheduled_Departures"),
        "scheduled_arrivals": Column(WHOLE, "Scheduled_Arrivals"),
        "measured_departures": Column(WHOLE, "Departures_For_Metric_Computation"),
        "measured_arrivals": Column(WHOLE, "Arrivals_For_Metric_Computation"),
        "on_time_gate_departure_pct": Column(_PERCENT, "%_On-Time_Gate_Departures"),
        "on_time_airport_departure_pct": Column(_PERCENT, "%_On-Time_Airport_Departures"),
        "on_time_gate_arrival_pct": Column(_PERCENT, "%_On-Time_Gate_Arrivals"),
        "gate_departure_delay_min": Column(NUMBER, "Average_Gate_Departure_Delay"),
        "taxi_out_min": Column(NUMBER, "Average_Taxi_Out_Time"),
        "taxi_out_delay_min": Column(NUMBER, "Average_Taxi_Out_Delay"),
        "airport_departure_delay_min": Column(NUMBER, "Average_Airport_Departure_Delay"),
        "airborne_delay_min": Column(NUMBER, "Average_Airborne_Delay"),
        "taxi_in_delay_min": Column(NUMBER, "Average_Taxi_In_Delay"),
        "block_delay_min": Column(NUMBER, "Average_Block_Delay"),
        "gate_arrival_delay_min": Column(NUMBER, "Average_Gate_Arrival_Delay"),
    }

    @classmethod
    def resembles(cls, found: set[str]) -> bool:
        return len(found - {"airport", "local_date", "local_hour"}) >= 2

    def __init__(self, header: Header) -> None:
        super().__init__(header)
        if not header.has("local_hour") or any("quarter" in name.lower() for name in header.names):
            raise UnreadableFile(
                "is an ASPM report that is not by hour. Export it grouped by Airport, Date and Local Hour"
            )
        self.require(
            scheduled_departures=header.has("scheduled_departures"), scheduled_arrivals=header.has("scheduled_arrivals")
        )
        self._from_title: dict[str, object] = {}
        if not header.has("airport"):
            named = re.search(r"Airport\s*=\s*(\w{3,4}(?:\s*,\s*\w{3,4}\b)*)", header.titles, re.IGNORECASE)
            self._from_title["airport"] = named[1].upper() if named else header.hints.airport
            if named and "," in named[1]:
                raise UnreadableFile(
                    f"is an ASPM report that adds up several airports ({named[1]}). Group it by Airport too"
                )
            if self._from_title["airport"] is None:
                raise UnreadableFile("is an ASPM report that does not name its airport. Add --airport")
        if not header.has("local_date"):
            span = re.search(r"From (\d+/\d+/\d{4}) To (\d+/\d+/\d{4})", header.titles, re.IGNORECASE)
            if span is None or span[1] != span[2]:
                raise UnreadableFile(
                    "is an ASPM report that has no dates, or adds up several days. Group it by Date too"
                )
            try:
                self._from_title["local_date"] = datetime.strptime(span[1], "%m/%d/%Y").date()
            except ValueError:
                raise UnreadableFile(f"has {span[1]!r} in its title, which is no month-first date") from None

    def needed(self) -> dict[str, pl.Expr]:
        return {"airport": pl.col("airport"), "date": pl.col("local_date"), "hour": pl.col("local_hour")}

    def finish(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.with_columns(pl.lit(value).alias(name) for name, value in self._from_title.items())
