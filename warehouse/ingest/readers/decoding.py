"""The one decoder of METARs and of TAF groups, whatever table carries them.

The library reads each distinct word once. So a word out of order costs no other, and a million reports take seconds.
"""

import warnings
from functools import lru_cache
from typing import Any

import polars as pl

STATION_AND_STAMP = r"\b([A-Z][A-Z0-9]{3}) (?:(?:COR|AMD|CC[A-Z]|RTD) )*(\d{6})Z\b"
CEILING_COVERS = ("BKN", "OVC", "VV")
_COVERS = ("FEW", "SCT", *CEILING_COVERS)
# Military stations add a trend after the pressure, with no word to announce it.
_AFTER_THE_OBSERVATION = r" (?:RMKS?|NOSIG|TEMPO|BECMG|INTER|PROB\d\d|FM\d{4}|(?:A|Q|QNH)[\d/]{4})\b.*"
_MEANING = {
    "word": pl.String,
    **dict.fromkeys(("wind_kt", "gust_kt", "visibility_mi", "ceiling_ft", "temperature_c", "dew_point_c"), pl.Float64),
    **dict.fromkeys(("weather_codes", "convective_clouds"), pl.String),
    **dict.fromkeys(("has_sky", "ends_weather"), pl.Boolean),
}


def observations(reports: pl.Series) -> pl.DataFrame:
    """A row for each METAR, with nulls where it says nothing."""
    body = reports.str.replace(r"^.*?\d{6}Z", "").str.replace(_AFTER_THE_OBSERVATION, "")
    rows = conditions(body).with_columns(remarks=reports.str.extract(r" RMKS? (.*)"))
    remarks = pl.col("remarks")

    def exact(pattern: str) -> pl.Expr:
        tenths = remarks.str.extract(pattern).cast(pl.Int32)
        return pl.when(tenths >= 1000).then(1000 - tenths).otherwise(tenths) / 10

    # An automatic US station leaves the rain group out of a dry hour's report; others never send it.
    is_dry = remarks.str.contains(r"\bA[O0]2A?\b") & ~remarks.str.contains(r"\bPNO\b")
    rain = remarks.str.extract(r"\bP(\d{4})\b").cast(pl.Int32) * 0.254
    is_decoded = pl.any_horizontal(pl.col("wind_kt", "visibility_mi", "temperature_c").is_not_null(), "has_sky")
    return rows.with_columns(
        temperature_c=pl.coalesce(exact(r"\bT([01]\d{3})(?:[01]\d{3})?\b"), "temperature_c"),
        dew_point_c=pl.coalesce(exact(r"\bT[01]\d{3}([01]\d{3})\b"), "dew_point_c"),
        precipitation_mm=pl.coalesce(rain, pl.when(is_dry).then(0.0)),
        weather_codes=pl.coalesce("weather_codes", pl.when(is_decoded).then(pl.lit(""))),
    ).drop("remarks", "has_sky")


def conditions(groups: pl.Series) -> pl.DataFrame:
    """A row for each text. `weather_codes` is empty where it says that there is no weather, and null where it is silent."""
    text = (
        groups.str.replace_all(r"(^| )([MP]?\d) (\d/\dSM)", "$1$2$3")
        .str.replace_all(r"(\d{2}) (KT|MPS|KMH|KM/H)\b", "$1$2")
        .str.replace_all("KM/H", "KMH", literal=True)
    )
    places = pl.DataFrame({"word": text.str.split(" ")}).with_row_index("row")
    words = places.drop_nulls().explode("word", empty_as_null=True).drop_nulls()
    meanings = pl.DataFrame(list(filter(None, map(_meaning, words["word"].unique()))), _MEANING)
    found = words.join(meanings, "word", maintain_order="left")
    codes = found.drop_nulls("weather_codes").group_by("row").agg(pl.col("weather_codes").str.join(" "))
    clouds = found.drop_nulls("convective_clouds").group_by("row").agg(pl.col("convective_clouds").str.join(" "))
    figures = found.group_by("row").agg(
        pl.col("wind_kt", "gust_kt", "visibility_mi", "temperature_c", "dew_point_c").first(ignore_nulls=True),
        pl.col("ceiling_ft").min(),
        pl.col("has_sky", "ends_weather").any(),
    )
    rows = places.select("row")
    for part in (figures, codes, clouds):
        rows = rows.join(part, "row", "left", maintain_order="left")
    return rows.with_columns(
        pl.col("has_sky").fill_null(False), pl.coalesce("weather_codes", pl.when("ends_weather").then(pl.lit("")))
    ).drop("row", "ends_weather")


@lru_cache(maxsize=1 << 17)
def _meaning(word: str) -> dict[str, Any] | None:
    from metar.Metar import Metar

    if not word.strip("/"):  # The library takes a missing visibility for 10 km.
        return None
    is_wind = word.endswith(("KT", "KTS", "MPS", "KMH"))
    before = "" if is_wind else "00000KT"  # Where it expects a wind, it takes any digits for one.
    with warnings.catch_warnings(action="ignore"):  # It warns of each group that it does not know.
        report = Metar(f"METAR ZZZZ 010000Z {before} {word}", month=1, year=2000, strict=False)

    def value(measure: Any, unit: str) -> float | None:
        return None if measure is None else measure.value(unit)

    codes = ["".join(part or "" for part in group).strip("/") for group in report.weather]
    cover, base, kind = report.sky[0] if report.sky else ("///", None, None)
    meaning = {
        "wind_kt": value(report.wind_speed, "KT") if is_wind else None,
        "gust_kt": value(report.wind_gust, "KT") if is_wind else None,
        "visibility_mi": None if word.startswith("/") else value(report.vis, "SM"),
        "ceiling_ft": value(base, "FT") if cover in CEILING_COVERS else None,
        "temperature_c": value(report.temp, "C"),
        "dew_point_c": value(report.dewpt, "C"),
        "weather_codes": codes[0] if codes and codes[0].strip("+-") not in ("", "VC", "NSW") else None,
        "convective_clouds": cover + kind if cover in _COVERS and kind in ("CB", "TCU") else None,
        "has_sky": (cover != "///" or word == "CAVOK") or None,
        "ends_weather": word in ("NSW", "CAVOK") or None,
    }
    return meaning | {"word": word} if any(each is not None for each in meaning.values()) else None
