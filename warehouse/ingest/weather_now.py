"""The latest METARs and TAFs, from the Aviation Weather Center."""

import json
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import groupby
from typing import Any

from knockon.warehouse.ingest.downloading import BadReply, Downloader
from knockon.warehouse.ingest.stations import icao_codes

_MOST_ENTRIES = 400  # A reply is cut off there, without saying so.
_HOURS = 3


def fetch_weather_now(downloader: Downloader, stations: Sequence[str]) -> str:
    """Adds what is new to the inbox's file of each day. Returns what happened."""
    counts, heard = {}, set()
    for product in ("metar", "taf"):
        entries, added = _entries(downloader, product, stations), 0
        heard |= {code for station in dict(entries) for code in icao_codes(station)}
        for day, lines in groupby(sorted({line for _, line in entries}), lambda line: line[:8]):
            file = downloader.inbox / f"weather-now-{day}.txt"
            held = file.read_text(encoding="utf-8").splitlines() if file.exists() else []
            if new := sorted(set(lines) - set(held)):
                downloader.partial.write_text("\n".join([*held, *new, ""]), encoding="utf-8")
                downloader.partial.replace(file)
                added += len(new)
        counts[product] = added
    silent = sorted(set(stations) - heard)
    return "new METARs: {metar:,}; new TAFs: {taf:,}".format(**counts) + f"; none from {', '.join(silent)}" * bool(
        silent
    )


def _entries(downloader: Downloader, product: str, stations: Sequence[str]) -> list[tuple[str, str]]:
    """Each report's station, and its line as a file of raw reports has it."""
    url, what = f"{downloader.settings.weather_now_url.rstrip('/')}/{product}", f"The latest {product.upper()}s"
    query: dict[str, Any] = {"ids": ",".join(stations), "format": "json"} | (
        {"hours": _HOURS} if product == "metar" else {}
    )

    def attempt() -> list[tuple[str, str]]:
        with downloader.request(url, params=query) as reply:
            if reply.status_code == 204:
                return []
            body = downloader.receive(reply, what).read_bytes()
        try:
            return [(entry["icaoId"], _line(entry, product)) for entry in json.loads(body)]
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
            raise BadReply("the reply is cut short, or is no list of reports") from error

    entries = downloader.persist(what, attempt)
    if len(entries) < _MOST_ENTRIES or len(stations) == 1:
        return entries
    half = len(stations) // 2
    return _entries(downloader, product, stations[:half]) + _entries(downloader, product, stations[half:])


def _line(entry: dict[str, Any], product: str) -> str:
    if product == "metar":  # Its `reportTime` is rounded to the hour.
        time, text = datetime.fromtimestamp(entry["obsTime"], UTC), entry["rawOb"]
    else:
        time, text = datetime.fromisoformat(entry["issueTime"]), entry["rawTAF"]
    return f"{time:%Y%m%d%H%M} {' '.join(text.split())}="
