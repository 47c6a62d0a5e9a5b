"""Airport forecasts: whole TAFs in any table, and the Mesonet's table with a row for each forecast group."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Any

import polars as pl

from knockon.warehouse.ingest.readers.decoding import conditions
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
    Source,
    in_utc,
)
from knockon.warehouse.ingest.readers.taf_groups import first_group, groups_of

_TIME = pl.Datetime("us")
_GROUP = pl.Struct(
    {"change": pl.String, "valid_from_utc": _TIME, "valid_to_utc": _TIME, "text": pl.String, "position": pl.Int32}
)
_PERIOD = r"(?:\d{4}/\d{4}|\d{6})"
IS_TAF = rf"^(?:\S+ )?TAF |\d{{6}}Z {_PERIOD}(?: |$)|^[A-Z]{{4}} \d{{4}}/\d{{4}} "
IS_EMPTY = r"(?:\dZ|/\d{4}|\d{6}|^[A-Z ]{4,10})(?: AUTO)? NIL(?: RMK.*)?$"


class ForecastLayout(Layout):
    source = Source(
        "forecasts",
        "forecasts",
        Grain("station, issued_at_utc", "station", "issued_at_utc", is_counted="position = 0"),
        Mart("taf_periods", "airport, issued_at_utc", "issued_at_utc", counted="distinct (airport, issued_at_utc)"),
        "int_forecast_rows",
    )


def _decoded(texts: pl.Series, changes: pl.Series) -> pl.DataFrame:
    """A `from` group states everything anew. The others keep the weather that they do not mention."""
    codes = pl.coalesce("weather_codes", pl.when(pl.lit(changes) == "from").then(pl.lit("")))
    return conditions(texts).with_columns(codes).drop("temperature_c", "dew_point_c")


class WholeTafs(ForecastLayout):
    """The rows of a weather table whose report is a TAF."""

    label = "TAF reports"
    columns = {}

    @classmethod
    def resembles(cls, found: set[str]) -> bool:
        return False

    def finish(self, rows: pl.DataFrame) -> pl.DataFrame:
        rows = rows.select("line", "station", "report", issued_at_utc="observed_at_utc")
        groups = [_groups(report, issued) for report, issued in rows.select("report", "issued_at_utc").iter_rows()]
        return rows.with_columns(groups=pl.Series(groups, dtype=pl.List(_GROUP)))

    def faults(self) -> dict[str, pl.Expr]:
        return {
            "has no date and time": pl.col("issued_at_utc").is_null(),
            "is an empty report": pl.col("report").str.contains(IS_EMPTY),
            "cannot be decoded": pl.col("groups").is_null() | pl.col("station").is_null(),
        }

    def spread(self, rows: pl.DataFrame) -> pl.DataFrame:
        rows = rows.drop("report").explode("groups", empty_as_null=False).unnest("groups")
        return rows.hstack(_decoded(rows["text"], rows["change"])).drop("text")


def _groups(report: str, issued: datetime | None) -> list[dict[str, Any]] | None:
    if issued is not None and (start := re.search(rf"(?<= ){_PERIOD}(?= )", report)):
        with suppress(ValueError):
            groups = groups_of(report[start.start() :], issued)
            return [group._asdict() | {"position": position} for position, group in enumerate(groups)]
    return None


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
        "wind": Column(NUMBER, "sknt"),
        "gust": Column(NUMBER, "gust"),
        "visibility": Column(NUMBER, "visibility"),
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

    def faults(self) -> dict[str, pl.Expr]:
        return {"is an empty report": pl.col("is_empty")}

    def needed(self) -> dict[str, pl.Expr]:
        return {"station": pl.col("station"), "issue time": pl.col("issued_at_utc"), "start": pl.col("valid_from_utc")}

    def finish(self, rows: pl.DataFrame) -> pl.DataFrame:
        zone, text = self.header.hints.timezone or "UTC", pl.col("text").str.to_uppercase()
        text = pl.when(text.str.contains(r"^(\d{4}|FM|TEMPO|PROB|BECMG|INTER)")).then(text)
        # A row's text can run on into the next group, so only its first word counts.
        words = pl.concat_str("change", text.str.extract(r"^(\S+)"), separator=" ", ignore_nulls=True)
        rows = rows.with_columns(
            pl.when(text.is_null()).then(pl.col("wind", "gust", "visibility")),  # Its `sknt` can be the wind shear's.
            text=pl.coalesce(text, _text_from_columns()),
            issued_at_utc=in_utc(pl.col("issued"), zone),
            valid_from_utc=in_utc(pl.col("start"), zone),
            valid_to_utc=in_utc(pl.col("end"), zone),
            change=pl.when(pl.col("is_temporary") | words.str.contains("TEMPO|PROB"))
            .then(pl.lit("temporary"))
            .when(words.str.contains("BECOMING|BECMG"))
            .then(pl.lit("becoming"))
            .otherwise(pl.lit("from")),
        )
        # A forecast's first row starts at its issue and has no end. Its text has both.
        is_first = (rows["change"] == "from") & rows["text"].str.contains(r"^\d{4}/\d{4} ")
        firsts = rows.select(pl.when(is_first).then("issued_at_utc"), " " + pl.col("text").str.head(13))
        stated = pl.Series(
            [next(iter(_groups(start, issued) or ()), None) for issued, start in firsts.iter_rows()], dtype=_GROUP
        )
        rows = rows.with_columns(
            pl.coalesce(pl.lit(stated).struct[name], name).alias(name) for name in ("valid_from_utc", "valid_to_utc")
        ).with_columns(change=pl.when(text.str.contains(r"^\S+ CNL")).then(pl.lit("cancelled")).otherwise("change"))
        texts = pl.Series(list(map(first_group, rows["text"])), dtype=pl.String)
        return rows.hstack(_decoded(texts, rows["change"])).select(
            *("line", "station", "change", "has_sky", "ceiling_ft", "weather_codes", "convective_clouds"),
            pl.col("^.*_utc$"),
            wind_kt=pl.coalesce("wind_kt", "wind"),
            gust_kt=pl.coalesce("gust_kt", pl.col("gust").replace(0, None)),
            visibility_mi=pl.coalesce("visibility_mi", "visibility"),
            position=0,
            is_empty=pl.col("text").str.contains(r"^(\S+ )?NIL\b"),
        )

    def spread(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.drop("is_empty")


def _text_from_columns() -> pl.Expr:
    """The weather and clouds of a row without its text. Lists come as Python writes them: ['-RA', 'BR']."""
    covers, bases = pl.col("covers").str.extract_all(r"[A-Z]+"), pl.col("bases").str.extract_all(r"[\d.]+|NONE")
    layers = [
        covers.list.get(n, null_on_oob=True)
        + (bases.list.get(n, null_on_oob=True).cast(pl.Float64, strict=False) // 100)
        .cast(pl.Int32, strict=False)
        .cast(pl.String)
        .str.zfill(3)
        .fill_null("")
        for n in range(4)
    ]
    codes = pl.col("codes").str.extract_all(r"[-+]?[A-Z]{2,}").list.join(" ")
    return pl.concat_str(codes, *layers, separator=" ", ignore_nulls=True)
