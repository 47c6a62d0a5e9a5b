"""What `taxi` and `twin` share: train or reuse a model, then forecast from where the data ends."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any, ClassVar
from zoneinfo import ZoneInfo

from knockon.flows.models import StoredModel, before_the_day, models_of, stored_models
from knockon.flows.period import ALL_DAYS, Period
from knockon.flows.present import data_end
from knockon.flows.runs import Run, Work, ensure_marts, record, record_each
from knockon.flows.session import Session
from knockon.ml.results import JobResult
from knockon.warehouse.errors import UserError

SOURCES = ("flights", "airport_ids", "user_airports", "weather", "forecasts", "aspm", "surface", "layouts")
_SAME_MOMENT = timedelta(minutes=15)  # A feed delivered at 14:05 still gives the live forecast for 14:00.
_OUTDATED = "The days that this model learned from have changed, so the forecast is stale. Leave out --no-retrain."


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


@dataclass(frozen=True)
class Issue:
    """When a forecast is made, in UTC."""

    as_of: datetime
    is_replay: bool


def issue_at(session: Session, airport: Airport, local: datetime | None) -> Issue:
    end = data_end(session, airport.code)
    as_of = end if local is None else airport.utc(local)
    return Issue(as_of, as_of < end - _SAME_MOMENT)


@dataclass(frozen=True)
class ForecastJob(ABC):
    airports: Sequence[str]
    period: Period = ALL_DAYS
    seed: int = 0
    as_published: bool = False
    as_of: datetime | None = None  # Local time.
    retrain: bool | None = None  # Unset, a refresh keeps a model that is up to date, and a typed command trains anew.
    is_borrowing: bool = False  # Whether any model that is up to date will do, whatever its days and seed.

    name: ClassVar[str]
    sources: ClassVar[Sequence[str]] = SOURCES

    @abstractmethod
    def training(self, session: Session, airport: Airport, period: Period) -> Work:
        """Read the inputs, and return the work that trains on them."""

    @abstractmethod
    def predict(self, session: Session, airport: Airport, model: bytes, issue: Issue) -> JobResult: ...

    def training_settings(self, session: Session) -> dict[str, Any]:
        return getattr(session.settings, self.name).model_dump()

    @property
    def training_options(self) -> dict[str, Any]:
        return {"asked_to": self.period.last}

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
        models = {airport: kept for airport in airports if (kept := self._kept(session, airport))}
        due = [airport for airport in airports if airport not in models]
        plans = [self._plan(session, airport) for airport in due]
        for airport, recorded in zip(due, record_each(session, plans), strict=True):
            session.summaries += recorded.summary
            if not self.as_published and (new := models_of(session, recorded.run_id).get(self.name)):
                models[airport] = new
        return models

    def _kept(self, session: Session, airport: Airport) -> StoredModel | None:
        if self.as_published or self.retrain or not (self.retrain is False or self.is_borrowing or session.is_refresh):
            return None
        stored = stored_models(session, self.name, airport.code, self.name, self.as_of and self.as_of.date())
        if self.retrain is False:
            return next(iter(stored), None)
        options = self.training_settings(session)
        if not self.is_borrowing:
            options |= self.training_options | {"seed": self.seed, "from": self.period.first}
            stored = [model for model in stored if self.as_of or model.variant != "replay"]
        fitting = (model for model in stored if model.is_from_this_code() and model.has_options(options))
        return next((model for model in fitting if model.has_its_data(session)), None)

    def _plan(self, session: Session, airport: Airport) -> tuple[Run, Callable[[], Work]]:
        period, is_replay = before_the_day(self.period, self.as_of and self.as_of.date()), False
        if self.as_of is not None:
            issue = issue_at(session, airport, self.as_of)
            session, is_replay = session.known_at(issue.as_of), issue.is_replay
        parameters, experiments = (
            self.training_settings(session) | self.training_options,
            ["as-published"] * self.as_published,
        )
        run = Run(
            self.name, airport.code, parameters, self.seed, period, experiments, self.sources, is_replay=is_replay
        )
        return run, partial(self.training, session, airport, period)

    def _forecast(self, session: Session, airport: Airport, model: StoredModel) -> None:
        issue, end = issue_at(session, airport, self.as_of), data_end(session, airport.code)
        if issue.as_of > end + timedelta(hours=6):
            raise UserError(
                f"The data for {airport.code} ends at {airport.local(end):%Y-%m-%d %H:%M} local time, before --as-of."
            )
        is_outdated = self.retrain is False and not model.has_its_data(session)

        def dated() -> JobResult:
            result = self.predict(session, airport, model.content(session), issue)
            age = max(datetime.now(UTC).replace(tzinfo=None) - issue.as_of, timedelta(0))
            old = f"{age.days:,} days" if age.days else f"{age.seconds / 3600:.1f} hours"
            kind, where = "Replay" if issue.is_replay else "Forecast", "" if self.as_of else ", where the data ends"
            result.summary.insert(
                0, f"{kind} as of {airport.local(issue.as_of):%Y-%m-%d %H:%M} local time{where}. That is {old} ago."
            )
            result.summary += [_OUTDATED] * is_outdated
            return result

        parameters = {"model": model.run_id, "changes": self.what_if, "as_of": issue.as_of}
        parameters |= {"outdated_model": True} if is_outdated else {}
        experiments = ["what-if"] * bool(self.what_if)
        run = Run(f"{self.name} forecast", airport.code, parameters, self.seed, ALL_DAYS, experiments, self.sources)
        record(session, replace(run, is_replay=issue.is_replay), dated)
