"""`fetch`: downloads into the inbox."""

from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Annotated, Literal

from knockon.flows.declaring import Dated, Step
from knockon.flows.findings import Wording
from knockon.flows.options import Option, Texts, texts
from knockon.flows.progress import say
from knockon.flows.session import Session
from knockon.ml.progress import bar
from knockon.warehouse.errors import KnockonError, WrongCall

_WORDING = Wording(
    download="{what}: {outcome}.",
    future="{month} and later: not published yet.",
    inbox="Downloads are in {inbox}. `knockon refresh` loads them.",
)


@dataclass(frozen=True)
class Fetch(Step, Dated):
    """Download flights, weather or forecasts into the inbox, up to today unless --to is given.

    weather-now brings the latest METARs and TAFs, and takes no dates.
    """

    source: Annotated[
        Literal["bts", "asos", "taf", "weather-now"], Option("What to download.", "bts|asos|taf|weather-now")
    ]
    _: KW_ONLY
    station: Annotated[
        Texts | None,
        Option("A station, such as ORD; repeatable. Default: the loaded airports.", "CODE", texts, is_repeatable=True),
    ] = None
    network: Annotated[
        Texts | None, Option("An ASOS network, such as IL_ASOS; repeatable.", "NAME", texts, is_repeatable=True)
    ] = None
    marketing: Annotated[bool, Option("BTS's marketing table, from 2018.")] = False

    command = "fetch"
    can_be_listed = True

    def check(self) -> None:
        is_bts = self.source == "bts"
        if (self.network and self.source != "asos") or (self.station and is_bts) or (self.marketing and not is_bts):
            raise WrongCall("--network is for asos, --station for weather, and --marketing for bts")
        if self.source == "weather-now" and (self.from_ or self.to):
            raise WrongCall("weather-now takes no dates. For earlier days, fetch asos or taf")
        if self.source != "weather-now" and not self.from_:
            raise WrongCall("Missing option '--from'")
        for network in texts(self.network or ()):
            from knockon.warehouse.ingest.stations import check_network

            check_network(network.upper())
        super().check()

    def launch(self, session: Session) -> None:
        """Each download is a task. One that fails is reported, and the others are still fetched."""
        failures_in_a_row = 0
        for what, download in self._downloads(session):
            before = len(session.failures)
            session.task(f"download {what}", partial(_download, session, what, download))
            failures_in_a_row = failures_in_a_row + 1 if len(session.failures) > before else 0
            if failures_in_a_row == 3:
                session.failures.append(KnockonError("The rest was not tried, after three failures in a row."))
                return
        if not session.is_refresh:
            session.findings.append(_WORDING("inbox", inbox=session.workspace.inbox))

    def _downloads(self, session: Session) -> Iterator[tuple[str, Callable[[], str]]]:
        from knockon.warehouse.ingest.downloading import Downloader
        from knockon.warehouse.ingest.services import (
            fetch_bts_month,
            fetch_mesonet,
            in_requests,
            months,
            station_groups,
        )
        from knockon.warehouse.ingest.weather_now import fetch_weather_now

        downloader = Downloader(session.workspace, session.settings.downloads, bar)
        stations = [] if self.source == "bts" else self._stations(session)
        if self.source == "weather-now":
            yield from (
                ("Weather now", partial(fetch_weather_now, downloader, group)) for group in in_requests(stations)
            )
            return
        today = datetime.now(UTC).date()  # Weather days are UTC, and an American evening is already in the next.
        for first, last in months(self.period.bounds["first"], self.period.last or today):
            month = f"{self.source.upper()} {first:%Y-%m}"
            if first > today:
                session.findings.append(_WORDING("future", month=month))
                return
            say(f"Fetching {month}")
            if self.source == "bts":
                yield month, partial(fetch_bts_month, downloader, first, self.marketing)
                continue
            groups = [{"station": group} for group in station_groups(downloader, self.source, stations, first)]
            for group in groups + [{"network": [network.upper()]} for network in texts(self.network or ())]:
                yield month, partial(fetch_mesonet, downloader, self.source, group, first, last)

    def _stations(self, session: Session) -> list[str]:
        from knockon.warehouse.ingest.stations import asos_code, icao_codes

        codes = [code.strip().upper() for listed in texts(self.station or ()) for code in listed.split(",")]
        if not (codes or self.network or session.draft.is_empty):
            codes = session.query("select icao from marts.airports where icao is not null")["icao"].to_list()
        if not (codes or self.network):
            raise KnockonError("Name stations with --station, or load flights first to fetch for their airports.")
        stations = {station for code in codes for station in icao_codes(code)}
        return sorted(map(asos_code, stations) if self.source == "asos" else stations)


def _download(session: Session, what: str, download: Callable[[], str]) -> None:
    try:
        session.findings.append(_WORDING("download", what=what, outcome=download()))
    except KnockonError as error:
        session.failures.append(error)
