"""NOAA's Local Climatological Data and GHCNh. A row's METAR counts first, and its columns fill the gaps."""

import re
from datetime import datetime, timedelta
from functools import cache
from math import cos, hypot, radians
from zoneinfo import ZoneInfo

import polars as pl

from knockon.warehouse.errors import UnreadableFile
from knockon.warehouse.ingest.readers import cells
from knockon.warehouse.ingest.readers.airport_ids import zone_at
from knockon.warehouse.ingest.readers.decoding import conditions
from knockon.warehouse.ingest.readers.layout import CODE, Column, Header, Parser
from knockon.warehouse.ingest.readers.weather import KNOTS, MILES, PLACE_AND_TIME, WeatherTable, called, celsius

_AT_AN_AIRPORT_KM = 4


def _reading(cell: str, spelling: cells.Spelling) -> float | None:
    """V marks a value that varies, s one that is suspect, and T a trace."""
    if cell.upper() == "T":
        return 0.0
    return None if cell[-1] in "sS*M" else cells.number(cell.rstrip("Vv") or cell, spelling)


def _metar(cell: str, spelling: cells.Spelling) -> str | None:
    """Remarks have a header of their own, and those of other kinds of report hold no METAR."""
    found = re.search(r"(?:METAR|SPECI) .*|\b[A-Z][A-Z0-9]{3} \d{6}Z .*", cells.text(cell, spelling).upper())
    return found[0].partition("=")[0] if found else None


_READING = Parser(_reading, pl.Float64)
_PLACE_AND_TIME = PLACE_AND_TIME | {"report": Column(Parser(_metar, pl.String), "REM remarks")}


class NoaaTable(WeatherTable):
    mapping_kind = None
    prefers_text = True

    @classmethod
    def resembles(cls, found: set[str]) -> bool:
        return False

    def assumptions(self) -> list[str]:
        return []

    def placed(self, rows: pl.DataFrame) -> pl.DataFrame:
        """NOAA numbers its stations. Each gets the code in its reports, or else that of the airport at which it stands."""
        rows = rows.with_columns(number=pl.col("station").fill_null(""))
        stations = rows.group_by("number").agg(
            called(pl.col("report")).drop_nulls().mode().min().alias("code"),
            pl.col("latitude", "longitude").first(ignore_nulls=True),
        )
        codes = {
            number: code or _airport_at(*place) or self.header.hints.airport or number or None
            for number, code, *place in stations.iter_rows()
        }
        rows = rows.with_columns(station=pl.col("number").replace_strict(codes, default=None, return_dtype=pl.String))
        return self.with_words(self.timed(rows.with_columns(observed_at_utc=self.written_time().struct["at"])))

    def timed(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows

    def with_words(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Columns such as `-RA:02` and `BKN:07` start with a METAR's own words."""
        words = rows.select(self.words().str.replace_all(r":\d*", "")).to_series()
        return rows.with_columns(conditions(words).select(pl.col("weather_codes", "ceiling_ft").name.prefix("said_")))

    def words(self) -> pl.Expr:
        raise NotImplementedError


class LcdTable(NoaaTable):
    label = "NOAA's Local Climatological Data"

    columns = _PLACE_AND_TIME | {
        "temperature": Column(_READING, "HourlyDryBulbTemperature"),
        "dew_point": Column(_READING, "HourlyDewPointTemperature"),
        "wind": Column(_READING, "HourlyWindSpeed"),
        "gust": Column(_READING, "HourlyWindGustSpeed"),
        "precipitation": Column(_READING, "HourlyPrecipitation"),
        "visibility": Column(_READING, "HourlyVisibility"),
        "weather": Column(CODE, "HourlyPresentWeatherType"),
        "sky": Column(CODE, "HourlySkyConditions"),
    }

    @classmethod
    def resembles(cls, found: set[str]) -> bool:
        return bool(found - _PLACE_AND_TIME.keys())

    def __init__(self, header: Header) -> None:
        super().__init__(header)
        self.require(station_number=header.has("station"))  # Which also tells the version, and so the units.

    def timed(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Its clock is local standard time, all year."""
        stamped = rows.filter(pl.col("report").str.contains(r"\d{6}Z"))["number"].unique()
        places = rows.drop_nulls("observed_at_utc").filter(~pl.col("number").is_in(stamped.implode())).unique("number")
        offsets = {
            number: self._standard_offset(station, *place)
            for number, station, *place in places.select("number", "station", "latitude", "longitude").iter_rows()
        }
        offset = pl.col("number").replace_strict(offsets, default=0, return_dtype=pl.Int32)
        return self.on_the_reports_clock(rows.with_columns(pl.col("observed_at_utc") - pl.duration(minutes=offset)))

    def _standard_offset(self, station: str, latitude: float | None, longitude: float | None) -> int:
        if not (zone := zone_at(latitude, longitude) or self.zone):
            raise UnreadableFile(
                f"is in local standard time, and has neither reports nor coordinates for {station}. Add --timezone"
            )
        offsets = (datetime(2020, month, 1, tzinfo=ZoneInfo(zone)).utcoffset() or timedelta() for month in (1, 7))
        return min(offsets) // timedelta(minutes=1)

    def words(self) -> pl.Expr:
        layers = (
            pl.col("sky").str.replace_all(r":\d\d (\d{1,3})( |$)", ":00$1 ").str.replace_all(r":\d*(\d{3}) ", "$1 ")
        )
        return pl.concat_str(pl.col("weather").str.extract(r"([^| ][^|]*)"), layers, separator=" ", ignore_nulls=True)

    def measures(self) -> dict[str, pl.Expr]:
        is_metric = pl.col("number").str.contains("^[A-Z]{2}[A-Z0-9]{9}$")  # Version 2 has GHCN's numbers.

        def either(name: str, metric: float, american: float) -> pl.Expr:
            return pl.col(name) * pl.when(is_metric).then(metric).otherwise(american)

        return {
            **{
                f"{n}_c": pl.when(is_metric).then(n).otherwise(celsius(pl.col(n))) for n in ("temperature", "dew_point")
            },
            **{f"{name}_kt": either(name, KNOTS["mps"], KNOTS["mph"]) for name in ("wind", "gust")},
            "precipitation_mm": either("precipitation", 1, 25.4),
            "visibility_mi": either("visibility", MILES["km"], 1),
            "ceiling_ft": pl.when(~is_metric).then("said_ceiling_ft"),
            "weather_codes": pl.col("said_weather_codes").fill_null(pl.lit("" if self.header.has("weather") else None)),
        }

    def totals(self) -> pl.Expr:
        """A day's or a month's summary has no hourly value."""
        return pl.all_horizontal(
            pl.col(name).is_null() for name in self.columns.keys() - PLACE_AND_TIME.keys() | {"report"}
        )


_GHCNH = {
    "temperature_c": ("temperature", 1),
    "dew_point_c": ("dew_point_temperature", 1),
    "wind_kt": ("wind_speed", KNOTS["mps"]),
    "gust_kt": ("wind_gust", KNOTS["mps"]),
    "precipitation_mm": ("precipitation", 1),
    "visibility_mi": ("visibility", MILES["km"]),
}
_WEATHER = [f"pres_wx_{kind}{n}" for kind in ("AU", "MW", "AW") for n in (1, 2, 3)]
_LAYERS = (1, 2, 3)


class GhcnhTable(NoaaTable):
    label = "NOAA's GHCNh"

    columns = _PLACE_AND_TIME | {
        "name": Column(CODE, "Station_name"),
        **{name: Column(_READING, name) for name, _ in _GHCNH.values()},
        **{f"{name}_quality": Column(CODE, f"{name}_Quality_Code") for name, _ in _GHCNH.values()},
        **{name: Column(CODE, name) for name in _WEATHER},
        **{f"cover_{n}": Column(CODE, f"sky_cover_{n}") for n in _LAYERS},
        **{f"base_{n}": Column(_READING, f"sky_cover_baseht_{n}") for n in _LAYERS},
    }

    @classmethod
    def resembles(cls, found: set[str]) -> bool:
        return {"station", "name"} <= found and len(found - _PLACE_AND_TIME.keys()) > 2

    def words(self) -> pl.Expr:
        words = pl.concat_list(pl.col(_WEATHER).str.extract("^([^:]*)")).list.drop_nulls()
        return words.list.unique(maintain_order=True).list.join(" ")

    def measures(self) -> dict[str, pl.Expr]:
        found = {
            field: pl.when(~pl.col(f"{name}_quality").is_in(["3", "7"]).fill_null(False)).then(pl.col(name) * factor)
            for field, (name, factor) in _GHCNH.items()  # Those two codes mark a value as erroneous.
        }
        bases = (pl.when(pl.col(f"cover_{n}").str.contains("^(BKN|OVC|VV)")).then(f"base_{n}") for n in _LAYERS)
        codes = pl.col("said_weather_codes").fill_null(pl.lit("" if self.header.has_any(*_WEATHER) else None))
        return found | {"ceiling_ft": (pl.min_horizontal(bases) / 0.3048).round(), "weather_codes": codes}


@cache
def _airport_at(latitude: float | None, longitude: float | None) -> str | None:
    import airportsdata

    if latitude is None or longitude is None:
        return None
    distances = {
        code: 111 * hypot(airport["lat"] - latitude, (airport["lon"] - longitude) * cos(radians(latitude)))
        for code, airport in airportsdata.load().items()
        if airport["iata"]
    }
    nearest = min(distances, key=distances.__getitem__)
    return nearest if distances[nearest] <= _AT_AN_AIRPORT_KM else None
