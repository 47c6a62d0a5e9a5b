"""What `taxi` and `twin` share: train or reuse a model, then forecast from where the data ends."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any
from zoneinfo import ZoneInfo

from knockon.flows.declaring import PaperJob
from knockon.flows.findings import Wording
from knockon.flows.inputs.present import data_end
from knockon.flows.ledger.models import StoredModel, first_fitting, models_of, stored_models
from knockon.flows.ledger.run import Run, Work
from knockon.flows.options import Moment, Option, Texts, clock_time, texts
from knockon.flows.period import Period
from knockon.flows.session import Session
from knockon.warehouse.errors import KnockonError

if TYPE_CHECKING:
    from knockon.ml.results import JobResult

SAME_MOMENT = timedelta(minutes=15)  # A feed delivered at 14:05 still gives the live forecast for 14:00.
FORECAST_WORDING = Wording(
    default="The default is a blend of {blend:.0%}. Its 80% intervals covered {coverage:.0%}.",
    baseline_won="For {measure} {horizons_min} min ahead, {baseline} beat the models on validation days, and is served.",
    issued="{mode} as of {as_of:%Y-%m-%d %H:%M} local time. That is {age:,g} {unit} ago.",
    issued_at_the_end="{mode} as of {as_of:%Y-%m-%d %H:%M} local time, where the data ends. That is {age:,g} {unit} ago.",
    outdated="The days that this model learned from have changed, so the forecast is stale. Leave out --no-retrain.",
)


Retrain = Annotated[bool | None, Option("Train anew or use the stored model. Default: train, except in a refresh.")]


def age_of(instant: datetime) -> dict[str, Any]:
    age = max(datetime.now(UTC).replace(tzinfo=None) - instant, timedelta(0))
    return {"age": age.days or round(age.seconds / 3600, 1), "unit": "days" if age.days else "hours"}


@dataclass(frozen=True)
class Airport:
    code: str
    zone: ZoneInfo

    def utc(self, local: datetime) -> datetime:
        return (local if local.tzinfo else local.replace(tzinfo=self.zone)).astimezone(UTC).replace(tzinfo=None)

    def local(self, utc: datetime) -> datetime:
        return utc.replace(tzinfo=UTC).astimezone(self.zone).replace(tzinfo=None)


def find_airport(session: Session, code: str) -> Airport:
    found = session.query("select airport, timezone from marts.airports where upper(?) in (airport, icao)", [code])
    if found.is_empty():
        raise KnockonError(f"Nothing is loaded for the airport {code}. marts.airports lists those with data.")
    return Airport(found["airport"][0], ZoneInfo(found["timezone"][0]))


@dataclass(frozen=True)
class Issue:
    """When a forecast is made, in UTC."""

    as_of: datetime
    is_replay: bool


def issue_at(session: Session, airport: Airport, local: datetime | None) -> Issue:
    end = data_end(session, airport.code)
    as_of = end if local is None else airport.utc(local)
    return Issue(as_of, as_of < end - SAME_MOMENT)


@dataclass(frozen=True, kw_only=True)
class ForecastJob(PaperJob):
    airport: Annotated[Texts, Option("The airport; repeatable.", "CODE", texts, is_repeatable=True)]
    as_of: Annotated[
        Moment | None, Option("Forecast from then. Default: where the data ends.", "LOCAL_TIME", clock_time)
    ] = None
    retrain: Retrain = None

    is_live = True

    def training(self, session: Session, airport: Airport, period: Period) -> Work:
        """Read the inputs, and return the work that trains on them."""
        raise NotImplementedError

    def predict(self, session: Session, airport: Airport, model: bytes, issue: Issue) -> JobResult:
        raise NotImplementedError

    def training_settings(self, session: Session) -> dict[str, Any]:
        return self.settings(session).model_dump()

    @property
    def local_time(self) -> datetime | None:
        return clock_time(self.as_of) if self.as_of else None

    @property
    def training_options(self) -> dict[str, Any]:
        return {"asked_to": self.period.last}

    @property
    def what_if(self) -> dict[str, float]:
        return {}

    def run(self, session: Session) -> None:
        airports = list(dict.fromkeys(find_airport(session, code) for code in texts(self.airport)))
        for airport, model in self.models(session, airports, is_borrowing=bool(self.what_if)).items():
            try:
                self._forecast(session, airport, model)
            except KnockonError as error:
                session.failures.append(error)

    def models(self, session: Session, airports: Sequence[Airport], is_borrowing: bool) -> dict[Airport, StoredModel]:
        """The model to forecast with, for the airports that are to have a forecast. Missing ones are trained.

        If it is borrowing, any model that is up to date will do, whatever its days and seed.
        """
        from knockon.flows.ledger.recording import record_each

        models = {airport: kept for airport in airports if (kept := self._kept(session, airport, is_borrowing))}
        due = [airport for airport in airports if airport not in models]
        plans = [self._plan(session, airport) for airport in due]
        for airport, recorded in zip(due, record_each(session, plans), strict=True):
            session.findings += recorded.findings
            if not self.as_published and (new := models_of(session, recorded.run_id).get(self.command)):
                models[airport] = new
        return models

    def _kept(self, session: Session, airport: Airport, is_borrowing: bool) -> StoredModel | None:
        if self.as_published or self.retrain or not (self.retrain is False or is_borrowing or session.is_refresh):
            return None
        stored = stored_models(
            session, self.command, airport.code, self.command, self.local_time and self.local_time.date()
        )
        if self.retrain is False:
            return next(iter(stored), None)
        options = self.training_settings(session)
        if not is_borrowing:
            options |= self.training_options | {"seed": self.seed, "from": self.period.first}
            stored = [model for model in stored if self.as_of or model.variant != "replay"]
        return first_fitting(session, stored, options)

    def _plan(self, session: Session, airport: Airport) -> tuple[Run, Callable[[], Work]]:
        # A model that learned from the days after a forecast's time would flatter it.
        period, is_replay = self.period.before(self.local_time and self.local_time.date()), False
        if self.as_of is not None:
            issue = issue_at(session, airport, self.local_time)
            session, is_replay = session.known_at(issue.as_of), issue.is_replay
        parameters = self.training_settings(session) | self.training_options
        run = Run(self, airport.code, parameters, period, self.experiments, is_replay=is_replay)
        return run, partial(self.training, session, airport, period)

    def _forecast(self, session: Session, airport: Airport, model: StoredModel) -> None:
        issue, end = issue_at(session, airport, self.local_time), data_end(session, airport.code)
        if issue.as_of > end + timedelta(hours=6):
            raise KnockonError(
                f"The data for {airport.code} ends at {airport.local(end):%Y-%m-%d %H:%M} local time, before --as-of."
            )
        is_outdated = self.retrain is False and not model.has_its_data(session)

        def dated() -> JobResult:
            result = self.predict(session, airport, model.content(session), issue)
            result.find_first(
                "issued" if self.as_of else "issued_at_the_end",
                mode="Replay" if issue.is_replay else "Forecast",
                as_of=airport.local(issue.as_of),
                **age_of(issue.as_of),
            )
            if is_outdated:
                result.find("outdated")
            return result

        parameters = {"model": model.run_id, "changes": self.what_if, "as_of": issue.as_of}
        parameters |= {"outdated_model": True} if is_outdated else {}
        experiments = ["what-if"] * bool(self.what_if)
        run = Run(self, airport.code, parameters, experiments=experiments, stage="forecast", is_replay=issue.is_replay)
        session.record(run, dated)
