"""The `taxi` job."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

import polars as pl

from knockon.flows.forecasts import ForecastJob, find_airport
from knockon.flows.runs import Period
from knockon.flows.session import Session, say
from knockon.ml.results import JobResult
from knockon.ml.taxi.job import forecast_taxi, train_taxi
from knockon.warehouse.errors import UserError


def read_features(session: Session, airport: str, period: Period, slice_min: int) -> pl.DataFrame:
    rows = session.query(
        "from marts.taxi_features where airport = $airport and slice_min = $slice and slot_start_local::date "
        "between $first and $last",
        {"airport": airport, "slice": slice_min, **period.bounds},
    )
    if rows.is_empty():
        raise UserError(f"No departures from {airport} with taxi-out times are loaded for that period.")
    return rows


@dataclass(frozen=True)
class TaxiJob(ForecastJob):
    study: bool = False

    def __call__(self, session: Session) -> None:
        airport, settings = find_airport(session, self.airport), session.settings.taxi

        def train(period: Period) -> JobResult:
            read = partial(read_features, session, airport.code, period)
            return train_taxi(read, airport.code, settings, self.seed, self.as_published, self.study, say)

        if (
            model := self.ensure_model(session, "taxi", airport, settings.model_dump() | {"study": self.study}, train)
        ) is None:
            return

        def work(as_of: datetime) -> JobResult:
            around = Period(as_of.date() - timedelta(2), as_of.date() + timedelta(1))
            return forecast_taxi(model[1], partial(read_features, session, airport.code, around), airport.code, as_of)

        self.forecast(session, "taxi", airport, {"model": model[0]}, work)
