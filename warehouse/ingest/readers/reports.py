"""Finds raw METARs and TAFs: in a table's column, or in text as Ogimet and NOAA give it, each after its date and time."""

import re

from knockon.warehouse.errors import UnreadableFile
from knockon.warehouse.ingest.readers.decoding import STATION_AND_STAMP
from knockon.warehouse.ingest.readers.grids import Grid, RowGrid

_STAMP = r"(?:[A-Z0-9]{4},)?(\d{4})[/,-]?(\d\d)[/,-]?(\d\d)[ ,]?(\d\d)[:,]?(\d\d)"
_START = re.compile(rf"\s*{_STAMP}([\s,]|$)")
_REPORT = re.compile(STATION_AND_STAMP + r" \S", re.IGNORECASE)
_LINE = re.compile(rf"\s*(?:{_STAMP}[\s,]+)?(?:(?:METAR|SPECI|TAF|AMD|COR)\s+)*{STATION_AND_STAMP}(?P<rest>.*)")


def is_report(cell: str) -> bool:
    return _REPORT.search(cell) is not None


def holds_reports(head: str) -> bool:
    """Whether this is text of reports, and no table that has them in a column."""
    lines = head.splitlines()[:2000]
    found = [match for line in lines if (match := _LINE.match(line))]
    has_header = bool(found) and "," in found[0].string[: found[0].start("rest")] and not _LINE.match(lines[0])
    return not has_header and 2 * sum(not re.search(r"[,;\t|]", match["rest"]) for match in found) > len(found)


def report_grid(text: str) -> Grid:
    """A table of times and reports, each of which may have taken several lines."""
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
    return RowGrid([["observed_at_utc", "report"], *map(_time_and_text, reports.values())], lines=[0, *reports])


def _time_and_text(report: str) -> list[str]:
    if match := _START.match(report):
        return ["{}-{}-{} {}:{}Z".format(*match.groups()), report[match.end() :]]
    return ["", report]
