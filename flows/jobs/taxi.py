"""The `taxi` job."""

from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from knockon.flows.findings import Listing, Wording
from knockon.flows.forecasting import FORECAST_WORDING, Airport, ForecastJob, Issue
from knockon.flows.ledger.run import Work
from knockon.flows.options import Option
from knockon.flows.period import Period
from knockon.flows.progress import say
from knockon.flows.session import Session
from knockon.warehouse.errors import KnockonError

if TYPE_CHECKING:
    import polars as pl

    from knockon.ml.results import JobResult

_COMING = {
    "From (local)": "{slot_start_local:%H:%M}",
    "Minutes": "{predicted_min:.1f}",
    "80% interval": "{lower_min:.1f} to {upper_min:.1f}",
}


def read_features(session: Session, airport: str, period: Period, slice_min: int) -> pl.DataFrame:
    rows = session.query(
        "from marts.taxi_features where airport = $airport and slice_min = $slice and slot_start_local::date "
        "between $first and $last",
        {"airport": airport, "slice": slice_min, **period.bounds},
        period,
    )
    if rows.is_empty():
        raise KnockonError(f"No departures from {airport} with taxi-out times are loaded for that period.")
    return rows


def read_pushbacks(session: Session, airport: str, period: Period) -> pl.DataFrame:
    query = "from marts.pushback_features where airport = $airport and pushback_local::date between $first and $last"
    return session.query(query, {"airport": airport, **period.bounds}, period, timedelta(2))


@dataclass(frozen=True, kw_only=True)
class Taxi(ForecastJob):
    """Train, score and forecast taxi-out time."""

    study: Annotated[bool, Option("Also compare features and slice lengths, as the paper does.")] = False

    command = "taxi"
    writes = {"taxi_predictions": 3, "taxi_scores": None, "taxi_flight_predictions": 3}
    headlines = ("error",)
    wording = Wording(
        FORECAST_WORDING,
        hindsight="HINDSIGHT: the paper's inputs include results of the taxi times predicted, so this is no forecast.",
        error="At {airport}, taxi-out forecasts miss by {mae_min:.2f} minutes on later days, against "
        "{usual_mae_min:.2f} for the usual time at that hour.",
        scores=Listing(
            "On {slices:,} slices of {slice_min} min:",
            {"Model": "{model}", "Mean absolute error (min)": "{mae_min:.2f}"},
        ),
        each_flight="At its pushback, each of {flights:,} flights' own taxi-out is missed by {default_mae_min:.2f} min, against "
        "{lightgbm_mae_min:.2f} for LightGBM and {unimpeded_mae_min:.2f} for the unimpeded time. The 80% intervals covered "
        "{coverage:.0%}.",
        flight_baseline_won="For single flights, the baseline {baseline} beat the models on validation days, and is served.",
        too_few_pushbacks="There are too few departures to forecast single flights.",
        taxiing=Listing(
            "Taxiing out now: {flights:,} aircraft. The last to push back, as forecast then:",
            {"Flight": "{flight}", "Pushback": "{pushback_local:%H:%M}", "Queue": "{queue}"}
            | {heading: cell for heading, cell in _COMING.items() if heading != "From (local)"}
            | {"Unimpeded": "{unimpeded_min:.0f}"},
        ),
        study="The comparisons of models, pairs, features and slice lengths are in taxi_scores.",
        coming=Listing("Taxi-out at {airport}:", _COMING),
        coming_mean=Listing("Taxi-out at {airport}, averaged over {pairs} pairs of stand group and runway:", _COMING),
    )

    @staticmethod
    def settings_model() -> type:
        from knockon.ml.taxi.settings import TaxiSettings

        return TaxiSettings

    @property
    def training_options(self) -> dict[str, Any]:
        return super().training_options | {"study": self.study}

    def training(self, session: Session, airport: Airport, period: Period) -> Work:
        from knockon.ml.taxi.job import train_taxi
        from knockon.ml.taxi.settings import SLICES_MIN

        settings, study = self.settings(session), self.study or self.as_published
        lengths = SLICES_MIN if study else [settings.slice_min]
        features = {length: read_features(session, airport.code, period, length) for length in lengths}
        flights = None
        if not self.as_published:
            unimpeded = session.query("from marts.unimpeded_taxi_out where airport = ?", [airport.code], period)
            flights = read_pushbacks(session, airport.code, period), unimpeded
        return partial(
            train_taxi, features.__getitem__, airport.code, settings, self.seed, self.as_published, study, say, flights
        )

    def predict(self, session: Session, airport: Airport, model: bytes, issue: Issue) -> JobResult:
        from knockon.ml.forecasting.intervals import MEMORY_DAYS
        from knockon.ml.taxi.job import forecast_taxi

        day = issue.as_of.date()
        known = partial(
            read_features, session.known_at(issue.as_of), airport.code, Period.around(day, MEMORY_DAYS + 2, 1)
        )
        outcomes = partial(read_features, session, airport.code, Period.around(day, 2, 1)) if issue.is_replay else None
        read = partial(read_pushbacks, airport=airport.code, period=Period.around(day, 1, 1))
        pushbacks = read(session.known_at(issue.as_of)), read(session) if issue.is_replay else None
        return forecast_taxi(model, known, outcomes, airport.code, airport.zone.key, issue.as_of, pushbacks)
