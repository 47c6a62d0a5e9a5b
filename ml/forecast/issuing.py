"""A forecast of every flight that has yet to arrive, and of every airport."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from knockon.ml.forecast.changes import Closure, by_estimates, held_cases, what_if
from knockon.ml.forecast.conditions import Columns
from knockon.ml.forecast.distributions import LATE_EDGE_MIN
from knockon.ml.forecast.draws import DRAWS, Draws, draw_day
from knockon.ml.forecast.inputs import Records, read_inputs
from knockon.ml.forecast.legs import LATE_MIN, Cases
from knockon.ml.forecast.model import Model, Prediction
from knockon.ml.forecast.outlook import BUSY_DEPARTURES, outlook
from knockon.ml.forecast.reasons import reasons
from knockon.ml.forecast.table import EVENTS, NAMES, QUANTILES, figures_of, flight_rows
from knockon.ml.results import FLIGHT_NAME, JobResult

_ROUNDING_MIN = 0.01
_SHOWN, _SOON_MIN = 5, 180


@dataclass(frozen=True)
class Forecast:
    cases: Cases
    columns: Columns
    prediction: Prediction
    plain: Draws
    draws: Draws  # With the feed's estimates.

    @classmethod
    def of(cls, model: Model, records: Records, flights: np.ndarray, issue: int, seed: int) -> Forecast:
        cases = Cases.of(records.legs, flights, issue)
        columns = read_inputs(records, cases, model.upstream)
        prediction = model.predict(cases, columns)
        plain, estimates = draw_day(model.shared, cases, prediction, seed), by_estimates(cases)
        return cls(cases, columns, prediction, plain, plain.changed(estimates) if estimates else plain)

    def chance_of_at_least(self, event: str, minutes: float) -> np.ndarray:
        """No estimate makes a flight certain to be late, or not to be."""
        chance = getattr(self.prediction, event).chance_of_at_least(minutes)
        if self.draws is self.plain:
            return chance
        before, after = ((getattr(each, event) >= minutes - 0.5).mean(axis=1) for each in (self.plain, self.draws))
        return np.clip(chance + after - before, np.minimum(chance, 0.5 / DRAWS), np.maximum(chance, 1 - 0.5 / DRAWS))

    def figures(self, draws: Draws) -> Columns:
        """The model's own, which have no noise, but for the flights that these draws have moved."""
        figures = figures_of(self.prediction)
        for event in EVENTS if draws is not self.plain else ():
            before, after = getattr(self.plain, event), getattr(draws, event)
            is_moved = np.abs(after - before).max(axis=1) > _ROUNDING_MIN
            quantiles = np.quantile(after[is_moved], list(QUANTILES.values()), axis=1)
            for name, values in zip(QUANTILES, quantiles, strict=True):
                figures[f"{event}_{name}_min"][is_moved] = values
            chance = self.chance_of_at_least(event, LATE_MIN)
            late = [(getattr(each, event) >= LATE_EDGE_MIN).mean(axis=1) for each in (self.draws, draws)]
            is_forced = (late[1] == 1) & (late[0] < 1)
            figures[f"{event}_late_probability"] = np.where(is_forced, 1, np.clip(chance + late[1] - late[0], 0, 1))
        return figures


def forecast_day(
    forecast: Forecast, start: int, turns: pl.DataFrame, holds: Mapping[str, float], closures: Sequence[Closure]
) -> JobResult:
    cases, draws, result = forecast.cases, forecast.draws, JobResult()
    if holds or closures:
        draws = what_if(cases, draws, held_cases(cases, holds), closures)
    has_arrival = forecast.prediction.has_arrival
    rows = flight_rows(cases, forecast.columns, forecast.figures(draws), has_arrival).hstack(
        reasons(cases, draws, turns)
    )
    flights = rows.filter(cases.is_asked).with_columns(split=pl.lit("forecast"))
    hours = outlook(cases, draws, start)
    if not has_arrival.any():
        hours = hours.select(pl.exclude("^arrival_.*$", "late_arrivals"))
    result.add("flight_forecasts", flights)
    result.add("airport_outlook", hours)
    if holds or closures:
        _describe_what_if(result, rows, forecast, draws)
    else:
        _describe(result, flights, hours)
    return result


def _describe(result: JobResult, flights: pl.DataFrame, hours: pl.DataFrame) -> None:
    flies = 1 - pl.col("cancel_probability")
    totals = flights.select(
        flights=pl.len(),
        under_way=pl.col("has_left").sum(),
        late=(pl.col("arrival_late_probability") * flies).sum(),
        late_departures=(pl.col("departure_late_probability") * flies).sum(),
        cancelled=pl.col("cancel_probability").sum(),
    ).row(0, named=True)
    result.measure("default", "forecast", **totals)
    result.find("expected" if flights["arrival_delay_min"].count() else "expected_departures", **totals)
    waiting = flights.filter(~pl.col("has_left")).sort("departure_delay_min", "flight_id", descending=True).head(_SHOWN)
    if len(waiting):
        shown = ("origin", "dest", "scheduled_departure_utc", "^departure_.*_min$", "inherited_delay_min")
        result.find(
            "latest_flights", waiting.select(*shown, flight=FLIGHT_NAME, root=pl.col("root_flight").fill_null(""))
        )
    soon = pl.col("slot_start_utc") < pl.col("slot_start_utc").min() + pl.duration(minutes=_SOON_MIN)
    busy = hours.filter(soon, pl.col("departures") >= BUSY_DEPARTURES).drop_nulls("predicted_min")
    if len(worst := busy.sort("predicted_min", descending=True).unique("airport", keep="first", maintain_order=True)):
        hour = ("airport", "slot_start_utc", "departures", "predicted_min", "lower_min", "upper_min")
        result.find("worst_airports", worst.head(_SHOWN).select(hour))


def _describe_what_if(result: JobResult, rows: pl.DataFrame, forecast: Forecast, draws: Draws) -> None:
    flies, usual = ~draws.is_cancelled, forecast.draws
    extra = {
        f"extra_{event}_min": ((getattr(draws, event) - getattr(usual, event)) * flies).mean(axis=1) for event in EVENTS
    }
    extra["extra_inherited_min"] = (
        (draws.inherited - usual.inherited) * flies.mean(axis=1) * np.isnan(draws.chains.left)
    )
    chance = rows["arrival_late_probability"] - forecast.chance_of_at_least("arrival", LATE_MIN)
    names = (*NAMES, "scheduled_departure_utc")
    affected = (
        rows.select(names)
        .with_columns(**extra, extra_arrival_late_probability=chance)
        .filter(pl.col("extra_arrival_min") > 5 * _ROUNDING_MIN)
    )
    result.add("what_if_flights", affected)
    totals = affected.select(
        flights=(pl.col("extra_arrival_min") >= 1).sum(),
        extra_arrival_min=pl.col("extra_arrival_min").sum(),
        extra_inherited_min=pl.col("extra_inherited_min").sum(),
        extra_late_arrivals=pl.col("extra_arrival_late_probability").sum(),
    ).row(0, named=True)
    result.measure("default", "forecast", "what-if", **totals)
    result.find("consequences", **totals)
    if len(most := affected.top_k(2 * _SHOWN, by="extra_arrival_min").sort("scheduled_departure_utc")):
        result.find("affected", most.select(*names[-3:], "^extra_.*_min$", flight=FLIGHT_NAME))
