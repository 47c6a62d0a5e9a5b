"""`fetch`: downloads into the inbox."""

from dataclasses import dataclass, field
from datetime import date
from functools import partial
from typing import Literal

from knockon.flows.session import Session, say
from knockon.warehouse.downloading import Downloader
from knockon.warehouse.errors import UserError
from knockon.warehouse.services import STATIONS_A_REQUEST, fetch_bts_month, fetch_mesonet, months


@dataclass(frozen=True)
class FetchJob:
    source: Literal["bts", "asos", "taf"]
    first: date
    last: date
    stations: list[str] = field(default_factory=list)
    networks: list[str] = field(default_factory=list)
    marketing: bool = False

    def __call__(self, session: Session) -> None:
        """A month that fails is reported, and the others are still fetched."""
        downloader = Downloader(session.workspace, session.settings.downloads)
        groups = [] if self.source == "bts" else self._groups(session)
        failures_in_a_row = 0
        for first, last in months(self.first, self.last):
            label = f"{self.source.upper()} {first:%Y-%m}"
            if first > date.today():
                session.summaries.append(f"{label} and later: not published yet.")
                break
            say(f"Fetching {label}")
            downloads = [partial(fetch_bts_month, downloader, first, self.marketing)]
            if self.source != "bts":
                downloads = [partial(fetch_mesonet, downloader, self.source, group, first, last) for group in groups]
            for download in downloads:
                try:
                    session.summaries.append(f"{label}: {download()}.")
                    failures_in_a_row = 0
                except UserError as error:
                    session.failures.append(str(error))
                    failures_in_a_row += 1
                if failures_in_a_row == 3:
                    session.failures.append("The rest was not tried, after three failures in a row.")
                    return
        if not session.is_refresh:
            session.summaries.append(f"Downloads are in {session.workspace.inbox}. `knockon refresh` loads them.")

    def _groups(self, session: Session) -> list[dict[str, list[str]]]:
        codes = [code.strip().upper() for listed in self.stations for code in listed.split(",")]
        if not (codes or self.networks or session.draft.is_empty):
            codes = session.query("select icao from marts.airports where icao is not null")["icao"].to_list()
        if not (codes or self.networks):
            raise UserError("Name stations with --station, or load flights first to fetch for their airports.")
        # The Mesonet knows a station of the lower 48 states without its K.
        codes = sorted({code[1:] if len(code) == 4 and code[0] == "K" else code for code in codes})
        groups = [
            {"station": codes[start : start + STATIONS_A_REQUEST]} for start in range(0, len(codes), STATIONS_A_REQUEST)
        ]
        return groups + [{"network": [network.upper()]} for network in self.networks]
