"""The `taxi` job."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl

from knockon.flows.forecasts import Airport, ForecastJob, Issue
from knockon.flows.period import Period
from knockon.flows.runs import Work
from knockon.flows.session import Session, say
from knockon.ml.forecasting.intervals import MEMORY_DAYS
from knockon.ml.results import JobResult
from knockon.ml.taxi.job import forecast_taxi, train_taxi
from knockon.ml.taxi.settings import SLICES_MIN
from knockon.warehouse.errors import UserError


def read_features(session: Session, airport: str, period: Period, slice_min: int) -> pl.DataFrame:
    rows = session.query(
        "from marts.taxi_features where airport = $airport and slice_min = $slice and slot_start_local::date "
        "between $first and $last",
        {"airport": airport, "slice": slice_min, **period.bounds},
        period,
    )
    if rows.is_empty():
        raise UserError(f"No departures from {airport} with taxi-out times are loaded for that period.")
    return rows


@dataclass(frozen=True)
class TaxiJob(ForecastJob):
    study: bool = False

    name = "taxi"

    @property
    def training_options(self) -> dict[str, Any]:
        return super().training_options | {"study": self.study}

    def training(self, session: Session, airport: Airport, period: Period) -> Work:
        settings, study = session.settings.taxi, self.study or self.as_published
        lengths = SLICES_MIN if study else [settings.slice_min]
        features = {length: read_features(session, airport.code, period, length) for length in lengths}
        return partial(
            train_taxi, features.__getitem__, airport.code, settings, self.seed, self.as_published, study, say
        )

    def predict(self, session: Session, airport: Airport, model: bytes, issue: Issue) -> JobResult:
        day = issue.as_of.date()
        known = partial(
            read_features, session.known_at(issue.as_of), airport.code, Period.around(day, MEMORY_DAYS + 2, 1)
        )
        outcomes = partial(read_features, session, airport.code, Period.around(day, 2, 1)) if issue.is_replay else None
        return forecast_taxi(model, known, outcomes, airport.code, airport.zone.key, issue.as_of)
