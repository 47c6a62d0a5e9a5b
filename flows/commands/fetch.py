"""`fetch`: downloads into the inbox."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from datetime import date
from functools import partial
from typing import Annotated, Literal

from knockon.flows.declaring import Step
from knockon.flows.findings import Wording
from knockon.flows.options import Option, Texts, To, day, texts
from knockon.flows.progress import say
from knockon.flows.session import Session
from knockon.ml.progress import bar
from knockon.warehouse.errors import KnockonError, WrongCall

_WORDING = Wording(
    download="{month}: {outcome}.",
    future="{month} and later: not published yet.",
    inbox="Downloads are in {inbox}. `knockon refresh` loads them.",
)


@dataclass(frozen=True)
class Fetch(Step):
    """Download flights, weather or forecasts into the inbox, up to today unless --to is given."""

    source: Annotated[Literal["bts", "asos", "taf"], Option("What to download.", "bts|asos|taf")]
    _: KW_ONLY
    from_: Annotated[date | str, Option("First date.", "YYYY-MM-DD", day)]
    to: To = None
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
            raise WrongCall("--network is for asos, --station for asos and taf, and --marketing for bts")
        if self.to and day(self.from_) > day(self.to):
            raise WrongCall("--from is after --to")

    def launch(self, session: Session) -> None:
        """Each download is a task. One that fails is reported, and the others are still fetched."""
        from knockon.warehouse.ingest.downloading import Downloader
        from knockon.warehouse.ingest.services import fetch_bts_month, fetch_mesonet, months

        downloader = Downloader(session.workspace, session.settings.downloads, bar)
        groups = [] if self.source == "bts" else self._groups(session)
        failures_in_a_row = 0
        for first, last in months(day(self.from_), day(self.to or date.today())):
            month = f"{self.source.upper()} {first:%Y-%m}"
            if first > date.today():
                session.findings.append(_WORDING("future", month=month))
                break
            say(f"Fetching {month}")
            downloads = [partial(fetch_bts_month, downloader, first, self.marketing)]
            if self.source != "bts":
                downloads = [partial(fetch_mesonet, downloader, self.source, group, first, last) for group in groups]
            for download in downloads:
                before = len(session.failures)
                session.task(f"download {month}", partial(_download, session, month, download))
                failures_in_a_row = failures_in_a_row + 1 if len(session.failures) > before else 0
                if failures_in_a_row == 3:
                    session.failures.append(KnockonError("The rest was not tried, after three failures in a row."))
                    return
        if not session.is_refresh:
            session.findings.append(_WORDING("inbox", inbox=session.workspace.inbox))

    def _groups(self, session: Session) -> list[dict[str, list[str]]]:
        from knockon.warehouse.ingest.services import STATIONS_A_REQUEST

        codes = [code.strip().upper() for listed in texts(self.station or ()) for code in listed.split(",")]
        if not (codes or self.network or session.draft.is_empty):
            codes = session.query("select icao from marts.airports where icao is not null")["icao"].to_list()
        if not (codes or self.network):
            raise KnockonError("Name stations with --station, or load flights first to fetch for their airports.")
        # The Mesonet knows a station of the lower 48 states without its K.
        codes = sorted({code[1:] if len(code) == 4 and code[0] == "K" else code for code in codes})
        groups = [
            {"station": codes[start : start + STATIONS_A_REQUEST]} for start in range(0, len(codes), STATIONS_A_REQUEST)
        ]
        return groups + [{"network": [network.upper()]} for network in texts(self.network or ())]


def _download(session: Session, month: str, download: Callable[[], str]) -> None:
    try:
        session.findings.append(_WORDING("download", month=month, outcome=download()))
    except KnockonError as error:
        session.failures.append(error)
