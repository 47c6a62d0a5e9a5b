"""The simulated files on which commands.py times each command."""

import calendar
import zipfile
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import polars as pl
from measuring import knockon

from knockon.warehouse.ingest.services import bts_file_name

LAST_YEAR = 2022
_PLANNED_COLUMNS = "^(FL_DATE|OP_.*|TAIL_NUM|ORIGIN|DEST|CRS_.*|DISTANCE|SIMULATED)$"


@dataclass(frozen=True)
class Size:
    years: int
    airports: int
    flights_a_day: int

    def files(self, folder: Path, year: int, days: int | None = None, weather: bool = False) -> Path:
        place = folder / f"{self.airports}-airports-{year}-{days or 'whole'}"
        if not place.exists():
            options = {"airports": self.airports, "flights-a-day": self.flights_a_day, "from": f"{year}-01-01"}
            options |= {"days": days or 365 + calendar.isleap(year), "stations": self.airports * weather}
            knockon(
                folder, "simulate", "network", "--out", place, *(f"--{name}={value}" for name, value in options.items())
            )
        return place


# A year has as many flights as BTS has had lately. Only the last year has weather.
SIZES = {"small": Size(1, 12, 300), "year": Size(1, 340, 19_200), "decade": Size(10, 340, 19_200)}


def inputs_of(folder: Path, size: Size) -> dict[str, list[Path]]:
    years = [
        size.files(folder, year, weather=year == LAST_YEAR) for year in range(LAST_YEAR - size.years + 1, LAST_YEAR + 1)
    ]
    day = size.files(folder, LAST_YEAR + 1, 1)
    plan = pl.read_csv(day / "simulated-flights.csv", infer_schema=False).select(pl.col(_PLANNED_COLUMNS))
    plan.write_csv(day / "planned.csv")
    month = size.files(folder, LAST_YEAR + 1, 31) / "simulated-flights.csv"
    if not (zipped := month.with_name(bts_file_name(date(LAST_YEAR + 1, 1, 1)))).exists():
        with zipfile.ZipFile(zipped, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.write(month, month.name)
    return {
        "flights": [year / "simulated-flights.csv" for year in years],
        "weather": [years[-1] / "simulated-weather.csv"],
        "month": [month],
        "planned": [day / "planned.csv"],
    }
