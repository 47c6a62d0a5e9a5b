"""A queue model of the departure runway, fitted apart from the twin, that gives each plan a second opinion."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from knockon.ml.forecasting.samples import LEAST_DAYS
from knockon.ml.queueing import served_at
from knockon.ml.results import UnusableInput
from knockon.ml.splits import first_day_after

_SERVICE_MIN = np.geomspace(0.2, 10, 50)
_DAYS_SIMULATED = 300


@dataclass(frozen=True)
class Runway:
    """Public records hold only part of the traffic, so `service_min` is an effective time a departure."""

    service_min: float
    lateness_min: np.ndarray  # How late flights push back.
    error_min: float  # Of half-hourly mean taxi-out on held-out days,
    usual_error_min: float  # and the same for the median at that hour of day.

    @property
    def is_useful(self) -> bool:
        return self.error_min < self.usual_error_min

    def waiting_min(self, scheduled_min: np.ndarray, seed: int) -> float:
        """All these flights' minutes in the queue. The same seed gives each flight the same lateness in every plan."""
        lateness = np.random.default_rng(seed).choice(self.lateness_min, (_DAYS_SIMULATED, len(scheduled_min)))
        return float(_waits(scheduled_min + lateness, self.service_min).sum(axis=1).mean())


def fit_runways(departures: pl.DataFrame) -> tuple[Runway, Runway]:
    """One to help choose a plan and one to judge it, each from every other day."""
    if departures["local_date"].n_unique() < LEAST_DAYS:
        raise UnusableInput(
            f"The queue model needs {LEAST_DAYS} days of single departures with taxi-out times before --start."
        )
    is_even = pl.col("local_date").rank("dense") % 2 == 0
    return fit_runway(departures.filter(is_even)), fit_runway(departures.filter(~is_even))


def fit_runway(departures: pl.DataFrame) -> Runway:
    """From `local_date`, `hour`, `scheduled_min`, `pushback_min` and `taxi_min`. The last 30% of the days are held out."""
    departures = departures.with_columns(is_early=pl.col("local_date") < first_day_after(departures["local_date"], 0.7))
    pushbacks = departures["pushback_min"].to_numpy()
    _, first, slot = np.unique(pushbacks // 30, return_index=True, return_inverse=True)
    slots = departures[first].with_columns(taxi=np.bincount(slot, departures["taxi_min"]) / np.bincount(slot))
    is_early = slots["is_early"].to_numpy()

    def misses(service_min: float) -> np.ndarray:
        beyond = slots["taxi"].to_numpy() - np.bincount(slot, _waits(pushbacks, service_min)) / np.bincount(slot)
        return np.abs(beyond - np.median(beyond[is_early]))

    service = min(_SERVICE_MIN, key=lambda minutes: misses(minutes)[is_early].mean())
    usual = pl.col("taxi").filter("is_early").median()
    usual_error = slots.select(
        (pl.col("taxi") - usual.over("hour").fill_null(usual)).abs().filter(~pl.col("is_early")).mean()
    ).item()
    lateness = (departures["pushback_min"] - departures["scheduled_min"]).drop_nulls().to_numpy()
    return Runway(float(service), lateness, float(misses(service)[~is_early].mean()), usual_error)


def _waits(ready: np.ndarray, service_min: float) -> np.ndarray:
    return served_at(ready, service_min) - ready - service_min
