"""What `taxi` and `twin` share: train or reuse a model, then forecast from where the data ends."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any, ClassVar
from zoneinfo import ZoneInfo

from knockon.flows.models import StoredModel, stored_model
from knockon.flows.period import ALL_DAYS, Period
from knockon.flows.runs import Run, Work, ensure_marts, record, record_each
from knockon.flows.session import Session
from knockon.ml.results import JobResult
from knockon.warehouse.errors import UserError

SOURCES = ("flights", "airport_ids", "user_airports", "weather", "forecasts", "aspm", "surface", "layouts")


@dataclass(frozen=True)
class Airport:
    code: str
    zone: ZoneInfo

    def utc(self, local: datetime) -> datetime:
        return (local if local.tzinfo else local.replace(tzinfo=self.zone)).astimezone(UTC).replace(tzinfo=None)

    def local(self, utc: datetime) -> datetime:
        return utc.replace(tzinfo=UTC).astimezone(self.zone).replace(tzinfo=None)


def find_airport(session: Session, code: str) -> Airport:
    ensure_marts(session)
    found = session.query("select airport, timezone from marts.airports where upper(?) in (airport, icao)", [code])
    if found.is_empty():
        raise UserError(f"Nothing is loaded for the airport {code}. marts.airports lists those with data.")
    return Airport(found["airport"][0], ZoneInfo(found["timezone"][0]))


def data_end(session: Session, airport: Airport) -> datetime:
    """The last thing on record at the airport."""
    end = session.query(
        "select greatest((select max(block_utc) from marts.movements where airport = $airport and direction = 'departure'),"
        " (select max(hour_utc) + interval 1 hour from marts.aspm_hourly where airport = $airport))",
        {"airport": airport.code},
    ).item()
    if end is None:
        raise UserError(f"No departure from {airport.code} with an actual time is loaded.")
    return end


@dataclass(frozen=True)
class ForecastJob(ABC):
    airports: Sequence[str]
    period: Period = ALL_DAYS
    seed: int = 0
    as_published: bool = False
    as_of: datetime | None = None  # Local time.
    retrain: bool | None = None  # Unset, a refresh keeps a model that is up to date, and a typed command trains anew.

    name: ClassVar[str]

    @abstractmethod
    def training(self, session: Session, airport: Airport, period: Period) -> Work:
        """Read the inputs, and return the work that trains on them."""

    @abstractmethod
    def predict(self, session: Session, airport: Airport, model: bytes, as_of: datetime) -> JobResult: ...

    @property
    def training_options(self) -> dict[str, Any]:
        return {}

    @property
    def what_if(self) -> dict[str, float]:
        return {}

    def __call__(self, session: Session) -> None:
        airports = list(dict.fromkeys(find_airport(session, code) for code in self.airports))
        for airport, model in self.models(session, airports).items():
            try:
                self._forecast(session, airport, model)
            except UserError as error:
                session.failures.append(str(error))

    def models(self, session: Session, airports: Sequence[Airport]) -> dict[Airport, StoredModel]:
        """The model to forecast with, for the airports that are to have a forecast. Missing ones are trained."""
        settings, period = getattr(session.settings, self.name).model_dump(), self.period
        # A model that learned from the days after a forecast's time would flatter it.
        before = None if self.as_of is None else self.as_of.date()
        if before is not None:
            period = replace(period, last=min(period.bounds["last"], before - timedelta(1)))
        models: dict[Airport, StoredModel] = {}
        for airport in airports:
            stored = stored_model(session, self.name, airport.code, self.name, before)
            if stored is not None and not self.as_published:
                is_kept = session.is_refresh and stored.follows(settings) if self.retrain is None else not self.retrain
                models |= {airport: stored} if is_kept else {}
        due = [airport for airport in airports if airport not in models]
        experiments = ["as-published"] * self.as_published
        run = Run(self.name, "", settings | self.training_options, self.seed, period, experiments, SOURCES)
        plans = [
            (replace(run, subject=airport.code), partial(self.training, session, airport, period)) for airport in due
        ]
        for airport, recorded in zip(due, record_each(session, plans), strict=True):
            session.summaries += recorded.summary
            if recorded.run_id and (
                new := stored_model(session, self.name, airport.code, self.name, run_id=recorded.run_id)
            ):
                models[airport] = new
        return models

    def _forecast(self, session: Session, airport: Airport, model: StoredModel) -> None:
        end = data_end(session, airport)
        as_of = end if self.as_of is None else airport.utc(self.as_of)
        if as_of > end + timedelta(hours=6):
            raise UserError(
                f"The data for {airport.code} ends at {airport.local(end):%Y-%m-%d %H:%M} local time, before --as-of."
            )

        def dated() -> JobResult:
            result = self.predict(session, airport, model.content, as_of)
            age = datetime.now(UTC).replace(tzinfo=None) - as_of
            old = f"{age.days:,} days" if age.days else f"{age.seconds / 3600:.1f} hours"
            where = "" if self.as_of else ", where the data ends"
            result.summary.insert(
                0, f"Forecast as of {airport.local(as_of):%Y-%m-%d %H:%M} local time{where}. That is {old} ago."
            )
            return result

        parameters = {"model": model.run_id, "changes": self.what_if, "as_of": as_of}
        experiments = ["what-if"] * bool(self.what_if)
        record(
            session,
            Run(f"{self.name} forecast", airport.code, parameters, self.seed, ALL_DAYS, experiments, SOURCES),
            dated,
        )
