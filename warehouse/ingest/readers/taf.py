"""Airport forecasts: raw TAF text, and the Mesonet's table with a row for each forecast group."""

import re
from datetime import datetime, timedelta
from fractions import Fraction
from typing import Any

import polars as pl

from knockon.warehouse.ingest.readers import cells
from knockon.warehouse.ingest.readers.asos import convective_clouds
from knockon.warehouse.ingest.readers.layout import (
    CODE,
    FLAG,
    NUMBER,
    TEXT,
    TIME,
    Column,
    Grain,
    Header,
    Layout,
    Mart,
    Parser,
    Source,
    in_utc,
)
from knockon.warehouse.ingest.readers.reports import stamped

_KNOTS = {"KT": 1.0, "MPS": 1.943844, "KM/H": 0.539957}
_METRES_A_MILE = 1609.344
_GROUP = pl.Struct(
    dict.fromkeys(("issued_at_utc", "valid_from_utc", "valid_to_utc"), pl.Datetime("us"))
    | dict.fromkeys(("station", "change", "weather_codes", "convective_clouds"), pl.String)
    | dict.fromkeys(("wind_kt", "gust_kt", "visibility_mi", "ceiling_ft"), pl.Float64)
    | {"has_sky": pl.Boolean, "position": pl.Int32}
)


def _with_days(text: str, issued: datetime) -> str:
    """Until November 2008 a TAF's groups had hours and no days. The decoder knows only today's form."""
    old = re.search(r"(?<=Z )(\d\d)(\d\d)(\d\d)(?= )", text)
    if old is None:
        return text
    start = _near(issued, int(old[1]), int(old[2]))

    def following(time: datetime, hour: str, least_hours: int = 0) -> datetime:
        return time + timedelta(hours=(int(hour) - time.hour - least_hours) % 24 + least_hours)

    def dated(match: re.Match[str]) -> str:
        first = following(start, match[2])
        if match[1] == "FM":
            return f"FM{first:%d%H}{match[3]}"
        return f"{match[1]}{first:%d%H}/{following(first, match[3], 1):%d%H}"

    text = f"{text[: old.start()]}{start:%d%H}/{following(start, old[3], 1):%d%H}{text[old.end() :]}"
    return re.sub(r"\b(FM|(?:TEMPO|BECMG|PROB\d\d) )(\d\d)(\d\d)(?= |$)", dated, text)


def _near(issued: datetime, day: int, hour: int, minute: int = 0) -> datetime:
    """The time on that day of the month which is near the issue. Hour 24 is the midnight that ends the day."""
    midnight = issued.replace(hour=0, minute=0)
    for offset in range(-1, 4):
        if (midnight + timedelta(offset)).day == day:
            return midnight + timedelta(offset, hours=hour, minutes=minute)
    raise ValueError("has a group that is days away from its issue")


def _decode_taf(cell: str, spelling: cells.Spelling) -> list[dict[str, Any]]:
    from metar_taf_parser.commons.exception import TranslationError
    from metar_taf_parser.parser.parser import TAFParser

    issued, text = stamped(cell)
    try:
        forecast = TAFParser().parse("TAF " + _with_days(re.sub(r"\b(TAF|AMD|COR) ", "", text), issued))
        groups = [forecast, *forecast.trends]
        return [
            {"station": forecast.station, "issued_at_utc": issued, "position": position}
            | _period(group, issued)
            | _conditions(group)
            for position, group in enumerate(groups)
        ]
    except (TranslationError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise ValueError("cannot be decoded") from error


def _period(group: Any, issued: datetime) -> dict[str, Any]:
    change, valid = getattr(group, "type", None), group.validity
    name = "FM" if change is None else change.name
    return {
        "change": {"FM": "from", "BECMG": "becoming"}.get(name, "temporary"),
        "valid_from_utc": _near(issued, valid.start_day, valid.start_hour, getattr(valid, "start_minutes", 0)),
        "valid_to_utc": _near(issued, valid.end_day, valid.end_hour) if hasattr(valid, "end_day") else None,
    }


def _conditions(group: Any) -> dict[str, Any]:
    wind, visibility = group.wind, group.visibility
    distance = None
    if visibility is not None:
        distance = float(sum(map(Fraction, re.sub(r"[^\d/ ]", "", visibility.distance).split())))
        distance = distance if visibility.unit.name.startswith(("SM", "STAT")) else distance / _METRES_A_MILE
    ceilings = [cloud.height for cloud in group.clouds if cloud.quantity.name in ("BKN", "OVC")]
    codes = [
        "".join(part.value for part in (condition.intensity, condition.descriptive, *condition.phenomenons) if part)
        for condition in group.weather_conditions
    ]
    convective = [c.quantity.name + c.type.name for c in group.clouds if c.type and c.type.name in ("CB", "TCU")]
    return {
        "wind_kt": wind and wind.speed * _KNOTS[wind.unit],
        "gust_kt": wind and wind.gust and wind.gust * _KNOTS[wind.unit],
        "visibility_mi": distance,
        "has_sky": bool(group.clouds or group.cavok or group.vertical_visibility is not None),
        "ceiling_ft": min((h for h in (*ceilings, group.vertical_visibility) if h is not None), default=None),
        "weather_codes": " ".join(codes) if codes or visibility is not None else None,
        "convective_clouds": " ".join(convective) or None,
    }


class ForecastLayout(Layout):
    source = Source(
        "forecasts",
        "forecasts",
        Grain("station, issued_at_utc", "station", "issued_at_utc", is_counted="position = 0"),
        Mart("taf_periods", "airport, issued_at_utc", "issued_at_utc", counted="distinct (airport, issued_at_utc)"),
        "int_forecast_rows",
    )

    def needed(self) -> dict[str, pl.Expr]:
        return {"station": pl.col("station"), "issue time": pl.col("issued_at_utc"), "start": pl.col("valid_from_utc")}


class TafText(ForecastLayout):
    label = "TAF reports"
    columns = {"groups": Column(Parser(_decode_taf, pl.List(_GROUP)), "taf_report")}

    @classmethod
    def resembles(cls, found: set[str]) -> bool:
        return bool(found)

    def spread(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.explode("groups").unnest("groups")

    def needed(self) -> dict[str, pl.Expr]:
        return {"forecast": pl.col("groups")}


class TafTable(ForecastLayout):
    label = "the Mesonet's TAF table"

    columns = {
        "station": Column(CODE, "station"),
        "issued": Column(TIME, "valid"),
        "start": Column(TIME, "fx_valid"),
        "end": Column(TIME, "fx_valid_end"),
        "text": Column(TEXT, "raw"),
        "is_temporary": Column(FLAG, "is_tempo"),
        "change": Column(CODE, "ftype"),
        "wind_kt": Column(NUMBER, "sknt"),
        "gust_kt": Column(NUMBER, "gust"),
        "visibility_mi": Column(NUMBER, "visibility"),
        "codes": Column(CODE, "presentwx"),
        "covers": Column(CODE, "skyc"),
        "bases": Column(CODE, "skyl"),
    }

    @classmethod
    def resembles(cls, found: set[str]) -> bool:
        return "start" in found

    def __init__(self, header: Header) -> None:
        super().__init__(header)
        self.require(station=header.has("station"), issue_time=header.has("issued"))

    def finish(self, rows: pl.DataFrame) -> pl.DataFrame:
        zone = self.header.hints.timezone or "UTC"
        # Lists come as Python writes them: ['-RA', 'BR'].
        covers, bases = (pl.col(name).str.extract_all(r"[A-Z]+|\d+(?:\.\d+)?") for name in ("covers", "bases"))
        ceilings = [
            pl.when(covers.list.get(n, null_on_oob=True).is_in(["BKN", "OVC", "VV"])).then(
                bases.list.get(n, null_on_oob=True).cast(pl.Float64, strict=False)
            )
            for n in range(4)
        ]
        words = pl.concat_str("change", "text", separator=" ", ignore_nulls=True).str.to_uppercase()
        change = (
            pl.when(pl.col("is_temporary") | words.str.contains("TEMPO|PROB"))
            .then(pl.lit("temporary"))
            .when(words.str.contains("BECOMING|BECMG"))
            .then(pl.lit("becoming"))
            .otherwise(pl.lit("from"))
        )
        codes = pl.col("codes").str.extract_all(r"[-+]?[A-Z]{2,}").list.join(" ").replace("", None)
        return rows.select(
            "line",
            "station",
            "wind_kt",
            "gust_kt",
            "visibility_mi",
            issued_at_utc=in_utc(pl.col("issued"), zone),
            valid_from_utc=in_utc(pl.col("start"), zone),
            valid_to_utc=in_utc(pl.col("end"), zone),
            position=0,
            change=change,
            has_sky=(covers.list.len() > 0).fill_null(False),
            ceiling_ft=pl.min_horizontal(ceilings),
            weather_codes=pl.coalesce(codes, pl.when(pl.col("visibility_mi").is_not_null()).then(pl.lit(""))),
            convective_clouds=convective_clouds(pl.col("text")),
        )
