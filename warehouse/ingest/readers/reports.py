"""Raw METAR and TAF text, as Ogimet and NOAA give it: each report after its date and time, perhaps over several lines."""

import re
import warnings
from datetime import datetime
from typing import Any

import polars as pl

from knockon.warehouse.errors import UnreadableFile
from knockon.warehouse.ingest.readers import cells
from knockon.warehouse.ingest.readers.asos import WeatherLayout
from knockon.warehouse.ingest.readers.grids import Grid, RowGrid
from knockon.warehouse.ingest.readers.layout import Column, Parser

_STAMP = r"(\d{4})[/-]?(\d\d)[/-]?(\d\d) ?(\d\d):?(\d\d)"
_START = re.compile(rf"\s*{_STAMP}(\s|$)")
_REPORT = r"(?:(?:METAR|SPECI|TAF|AMD|COR)\s+)*[A-Z][A-Z0-9]{3}\s+\d{6}Z\b"
_IS_TAF = re.compile(r"\bTAF\b|\d{6}Z (\d{6}|\d{4}/\d{4}) ")


def holds_reports(head: str) -> bool:
    return re.search(rf"^\s*(?:{_STAMP}\s+)?{_REPORT}", head, re.MULTILINE) is not None


def report_grids(text: str) -> list[Grid]:
    """The METARs and the TAFs, each as a table of one column."""
    reports: dict[int, str] = {}
    first = 0
    for number, line in enumerate(text.splitlines(), 1):
        if not line.strip() or line.lstrip("\ufeff ").startswith(("#", "<", "```")):
            continue
        if _START.match(line) or not reports or reports[first].endswith("="):
            first = number
        reports[first] = " ".join([*reports.get(first, "").split(), *line.lstrip("\ufeff").split()])
    if not any(map(_START.match, reports.values())):
        raise UnreadableFile("holds reports without their month and year. Start each with its time, as in 202409010053")
    *others, last = reports.values()
    if others and others[-1].endswith("=") and not last.endswith("=") and not text.endswith("\n"):
        raise UnreadableFile("is cut short: it ends in the middle of a report; get it again")
    grids: list[Grid] = []
    for name, is_taf in (("metar_report", False), ("taf_report", True)):
        if chosen := {line: report for line, report in reports.items() if bool(_IS_TAF.search(report)) == is_taf}:
            grids.append(RowGrid([[name], *([report] for report in chosen.values())], lines=[0, *chosen]))
    return grids


def stamped(cell: str) -> tuple[datetime, str]:
    """A report's time of issue and its text."""
    if not (match := _START.match(cell)):
        raise ValueError("does not start with a date and time")
    year, month, day, hour, minute = map(int, match.groups()[:5])
    text = cell[match.end() :].rstrip("= ").upper()
    if re.search(r"\b(NIL|CNL)$", text):
        raise ValueError("is an empty report")
    return datetime(year, month, day, hour, minute), text


def _decode_metar(cell: str, spelling: cells.Spelling) -> dict[str, Any]:
    from metar.Metar import Metar

    time, text = stamped(cell)
    with warnings.catch_warnings(action="ignore"):  # It warns of each group that it does not know.
        report = Metar(text, month=time.month, year=time.year, strict=False)
    if not (report.station_id and report.time and (report.wind_speed or report.vis or report.temp)):
        raise ValueError("cannot be decoded")

    def value(measure: Any, unit: str) -> float | None:
        return None if measure is None else measure.value(unit)

    # An automatic US station leaves the rain group out of a dry hour's report; others never send it.
    is_dry = re.search(r"\bAO2A?\b", text) and "PNO" not in text.split()
    ceilings = [base.value("FT") for cover, base, _ in report.sky if base and cover in ("BKN", "OVC", "VV")]
    return {
        "station": report.station_id,
        "observed_at_utc": time,
        "temperature_c": value(report.temp, "C"),
        "dew_point_c": value(report.dewpt, "C"),
        "wind_kt": value(report.wind_speed, "KT"),
        "gust_kt": value(report.wind_gust, "KT"),
        "precipitation_mm": report.precip_1hr.value("IN") * 25.4 if report.precip_1hr else 0.0 if is_dry else None,
        "visibility_mi": value(report.vis, "SM"),
        "ceiling_ft": min(ceilings, default=None),
        "weather_codes": " ".join("".join(part or "" for part in group) for group in report.weather),
        "convective_clouds": " ".join(cover + kind for cover, _, kind in report.sky if kind in ("CB", "TCU")) or None,
    }


_MEASURES = ("temperature_c", "dew_point_c", "wind_kt", "gust_kt", "precipitation_mm", "visibility_mi", "ceiling_ft")
_OBSERVATION = pl.Struct(
    {"observed_at_utc": pl.Datetime("us")}
    | dict.fromkeys(("station", "weather_codes", "convective_clouds"), pl.String)
    | dict.fromkeys(_MEASURES, pl.Float64)
)


class MetarText(WeatherLayout):
    label = "METAR reports"
    columns = {"report": Column(Parser(_decode_metar, _OBSERVATION), "metar_report")}

    @classmethod
    def resembles(cls, found: set[str]) -> bool:
        return bool(found)

    def finish(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.unnest("report")
