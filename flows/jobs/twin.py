"""The `twin` job. It hands the twin a network found on the training days."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from knockon.flows.findings import Listing, Wording
from knockon.flows.forecasting import FORECAST_WORDING, Airport, ForecastJob, Issue
from knockon.flows.jobs.network import Network
from knockon.flows.ledger.run import Work
from knockon.flows.options import Option, assignments
from knockon.flows.period import Period
from knockon.flows.progress import say
from knockon.flows.session import Session
from knockon.warehouse.errors import WrongCall

if TYPE_CHECKING:
    from knockon.ml.results import JobResult

_MOST_SET = {"demand": 5, "departures": 5, "arrivals": 5, "wind_mph": 231, "visibility_mi": 200, "atmap_score": 50}
_MEASURES = {
    "Departure delay": "departure_delay",
    "Arrival delay": "arrival_delay",
    "Excess taxi-out": "excess_taxi_out",
}


@dataclass(frozen=True, kw_only=True)
class Twin(ForecastJob):
    """Train, score and forecast an airport's delay."""

    set: Annotated[
        Mapping[str, float] | None,
        Option(
            "A what-if, such as demand=1.2 or atmap_score=10; repeatable.",
            "NAME=VALUE",
            assignments,
            is_repeatable=True,
        ),
    ] = None

    command = "twin"
    writes = {"delay_forecasts": 3, "twin_robustness": None, "twin_explanations": None}
    headlines = ("error",)
    wording = Wording(
        FORECAST_WORDING,
        error="At {airport}, forecasts of departure delay for an hour ahead miss by {mae_min:.1f} minutes on later days, "
        "against {usual_mae_min:.1f} for the usual delay at that hour.",
        scores=Listing(
            "Mean absolute error, in minutes, on slots of {slot_min} min:",
            {"Model": "{model}", **{f"{hours} h ahead": f"{{mae_{hours}h_min:.2f}}" for hours in (1, 3, 6)}},
        ),
        upstream="Upstream airports: {airports}.",
        what_if="What if these are set: {changes:g}.",
        coming=Listing(
            "In minutes, with 80% intervals:",
            {
                "Local": "{slot_start_local:%H:%M}",
                **{
                    title: "{_[0]:.0f} ({_[1]:.0f} to {_[2]:.0f})".replace("_", name)
                    for title, name in _MEASURES.items()
                },
            },
        ),
        no_schedule="No schedule is loaded for {slots} of the slots, so they assume the usual demand.",
    )

    def check(self) -> None:
        super().check()
        for name, value in self.what_if.items():
            most = _MOST_SET.get(name, math.inf)
            if not 0 <= value <= most:
                raise WrongCall(f"--set {name} must be from 0 to {most:g}")

    @staticmethod
    def settings_model() -> type:
        from knockon.ml.twin.settings import TwinSettings

        return TwinSettings

    def training_settings(self, session: Session) -> dict[str, Any]:
        """The upstream airports come from a network."""
        network = Network().settings(session).model_dump(exclude={"dtcn"})
        return super().training_settings(session) | {"series": session.settings.series.model_dump(), "network": network}

    @property
    def what_if(self) -> dict[str, float]:
        return assignments(self.set)

    def training(self, session: Session, airport: Airport, period: Period) -> Work:
        from knockon.flows.inputs.series import upstream_airports
        from knockon.flows.inputs.twin_records import read_records, read_slots
        from knockon.ml.twin.job import train_twin, training_days

        slots = read_slots(session, airport.code, period)
        days = training_days(slots)["slot_start_local"].dt.date().sort()
        count = self.settings(session).upstream_airports
        causes = {} if self.as_published else upstream_airports(session, Period(days[0], days[-1]), count)
        upstream = causes.get(airport.code, {})
        unimpeded = session.query(
            "select weighted_avg(unimpeded_min, departures) from marts.unimpeded_taxi_out"
            " where airport = ? and month_start <= ? and last_day(month_start) <= ?",
            [airport.code, days[-1], days[-1]],
        ).item()
        records, settings = read_records(session, airport.code, period, list(upstream), slots), self.settings(session)
        return partial(
            train_twin, records, airport.code, unimpeded, upstream, settings, self.seed, self.as_published, say
        )

    def predict(self, session: Session, airport: Airport, model: bytes, issue: Issue) -> JobResult:
        from knockon.flows.inputs.twin_records import read_slots, twin_at
        from knockon.ml.forecasting.intervals import MEMORY_DAYS
        from knockon.ml.twin.job import forecast_twin

        twin, outcomes = twin_at(session, model, airport.code, issue.as_of, MEMORY_DAYS + 2), None
        if issue.is_replay and not self.what_if:
            outcomes = read_slots(session, airport.code, Period.around(issue.as_of.date(), 2, 2), twin.inputs.slot_min)
        return forecast_twin(twin, airport.code, airport.zone.key, self.what_if, outcomes)
