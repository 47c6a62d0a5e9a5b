"""The services that publish the data: BTS's monthly downloads, and the Iowa Environmental Mesonet."""

import csv
import hashlib
import zipfile
import zlib
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from typing import Any, Literal

from knockon.warehouse.errors import KnockonError
from knockon.warehouse.ingest.downloading import BadReply, Downloader
from knockon.warehouse.ingest.stations import icao_codes

_REPORTING = "On_Time_Reporting_Carrier_On_Time_Performance_1987_present"
_MARKETING = "On_Time_Marketing_Carrier_On_Time_Performance_Beginning_January_2018"
# A month of this many stations is far inside the Mesonet's limit of 1,000 station-years, and fits in a URL.
_STATIONS_A_REQUEST = 100
_PUBLISHED_WITHIN = timedelta(days=122)
_SETTLES_AFTER = timedelta(days=2)


def months(first: date, last: date) -> Iterator[tuple[date, date]]:
    """The first and last day of each month's part of the period."""
    while first <= last:
        following = (first.replace(day=1) + timedelta(32)).replace(day=1)
        yield first, min(last, following - timedelta(1))
        first = following


def bts_file_name(month: date, marketing: bool = False) -> str:
    return f"{_MARKETING if marketing else _REPORTING}_{month.year}_{month.month}.zip"


def fetch_bts_month(downloader: Downloader, month: date, marketing: bool) -> str:
    """Download a month unless the inbox has its newest issue. Returns what happened."""
    earliest = date(2018, 1, 1) if marketing else date(1987, 10, 1)
    if month < earliest:
        return f"before this table begins, in {earliest:%B %Y}"
    name, what = bts_file_name(month, marketing), f"BTS {month:%Y-%m}"
    held = downloader.note_on(name)
    conditions = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}

    def attempt() -> str:
        headers = {conditions[key]: value for key, value in (held or {}).items() if key in conditions}
        with downloader.request(f"{downloader.settings.bts_url.rstrip('/')}/{name}", headers=headers) as reply:
            issue = {key: reply.headers[key] for key in conditions if key in reply.headers}
            if reply.status_code == 304 or (reply.status_code == 200 and issue and issue == held):
                return "already here"
            if reply.status_code == 404:
                return "already here" if held is not None else _absent(month)
            file = downloader.receive(reply, what)
        _check_archive(file)
        downloader.keep(file, name, issue)
        return "downloaded" if held is None else "reissued, and downloaded again"

    return downloader.persist(what, attempt)


def _absent(month: date) -> str:
    if 1990 <= month.year <= 1999:
        raise KnockonError(
            f"BTS {month:%Y-%m} has no ready download. The months of 1990 to 1999 are only in the web form of the Reporting "
            "Carrier On-Time Performance table, at transtats.bts.gov. Save its file in the inbox."
        )
    if date.today() > month.replace(day=1) + timedelta(31) + _PUBLISHED_WITHIN:
        raise KnockonError(
            f"BTS {month:%Y-%m} is missing, although it is over four months old. BTS may have renamed its files: check "
            "bts_url under [downloads], or get the month from transtats.bts.gov."
        )
    return "not published yet"


def _check_archive(file: Path) -> None:
    try:
        with zipfile.ZipFile(file) as archive:
            is_whole = archive.testzip() is None and any(name.endswith(".csv") for name in archive.namelist())
    except zipfile.BadZipFile, zlib.error, EOFError:
        is_whole = False
    if not is_whole:
        raise BadReply("the reply is cut short, or is no zip archive of flights")


def station_groups(downloader: Downloader, source: str, stations: list[str], first: date) -> list[list[str]]:
    """A request's stations each. Those that a file of this month has stay together, so that only the others are new."""
    noted = [note["stations"] for note in downloader.notes_on(f"{source}-{first}-") if "stations" in note]
    held = [group for group in noted if set(group) & set(stations)]
    return held + in_requests(sorted(set(stations).difference(*held)))


def in_requests(stations: list[str]) -> list[list[str]]:
    return [stations[start : start + _STATIONS_A_REQUEST] for start in range(0, len(stations), _STATIONS_A_REQUEST)]


def fetch_mesonet(
    downloader: Downloader, source: Literal["asos", "taf"], places: dict[str, list[str]], first: date, last: date
) -> str:
    """Download these UTC days for `station`s or a `network`, unless the inbox has them. Returns what happened."""
    name = f"{source}-{first}-{hashlib.sha256(repr(places).encode()).hexdigest()[:8]}.csv"
    start, now = datetime.combine(first, time()), datetime.now(UTC).replace(tzinfo=None)
    grouped = {"stations": places["station"]} if "station" in places else {}
    held = downloader.note_on(name) or {"end": str(start), "fetched": str(start)}
    end = max(datetime.combine(last + timedelta(1), time()), datetime.fromisoformat(held["end"]))
    if held["end"] == str(end) and datetime.fromisoformat(held["fetched"]) > end + _SETTLES_AFTER:
        downloader.note(name, held | grouped)
        return "already here"
    options: dict[str, Any] = {"fmt": "csv"}
    if source == "asos":
        options = {"data": "all", "format": "onlycomma", "latlon": "yes", "tz": "UTC", "report_type": [3, 4]}
    url, what = f"{downloader.settings.mesonet_url.rstrip('/')}/{source}.py", f"{source.upper()} from {first}"

    def lines_from(moment: datetime) -> list[str]:
        def attempt() -> list[str]:
            period = {"sts": f"{moment:%Y-%m-%dT%H:%M}Z", "ets": f"{end:%Y-%m-%dT%H:%M}Z"}
            with downloader.request(url, params=places | period | options) as reply:
                return _whole_lines(downloader.receive(reply, what).read_text(encoding="utf-8", errors="replace"))

        return downloader.persist(what, attempt)

    header, *rows = lines_from(start)
    # A stream can stop at the end of a line and look whole. Rows come in time order, so ask for what may follow.
    while rows and (newest := _time_of(rows[-1])) < min(end, now) - timedelta(minutes=15):
        more = [row for row in lines_from(newest)[1:] if _time_of(row) >= newest]
        known = {row for row in rows if _time_of(row) == newest}
        rows += [row for row in more if row not in known]
        if _time_of(rows[-1]) == newest:
            break
    if not rows:
        return "no reports: the stations are unknown, or were silent"
    downloader.partial.write_text("\n".join([header, *rows, ""]), encoding="utf-8")
    downloader.keep(downloader.partial, name, {"end": str(end), "fetched": str(now)} | grouped)
    heard = {code for station in {row[: row.find(",")] for row in rows} for code in icao_codes(station)}
    silent = [station for station in places.get("station", []) if heard.isdisjoint(icao_codes(station))]
    return f"downloaded {len(rows):,} rows" + (f"; none from {', '.join(silent)}" if silent else "")


def _whole_lines(body: str) -> list[str]:
    lines = [line for line in body.splitlines() if line and not line.startswith("#")]
    if error := next((line for line in lines if line.startswith("ERROR")), None):
        raise BadReply(f"the server said {error[:200]!r}")
    if not lines or not lines[0].startswith("station,valid"):
        raise BadReply("the reply is not the table that was asked for")
    header, last = csv.reader([lines[0], lines[-1]])
    if not body.endswith("\n") or len(last) != len(header):
        raise BadReply("the reply is cut short")
    return lines


def _time_of(row: str) -> datetime:
    try:
        return datetime.fromisoformat(row.split(",", 2)[1])
    except ValueError, IndexError:
        raise KnockonError(f"The Mesonet sent a row without a time: {row[:100]!r}.") from None
