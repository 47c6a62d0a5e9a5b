"""Scores a forecaster on its test days, and turns forecasts into rows."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from knockon.ml.forecasting import intervals
from knockon.ml.forecasting.forecaster import DEFAULT, Forecaster
from knockon.ml.forecasting.samples import Samples, Timeline


@dataclass(frozen=True)
class Forecasts:
    samples: Samples
    predicted: dict[str, np.ndarray]
    bounds: np.ndarray  # The default's.

    def rows(self, timeline: Timeline, split: str, chosen: np.ndarray, models: list[str] | None = None) -> pl.DataFrame:
        """A row for each model and each chosen sample, horizon and measure. `member` and `measure` are indices."""
        cells = sample, horizon, measure = np.nonzero(np.broadcast_to(chosen, self.samples.target.shape))
        common = pl.DataFrame(
            {
                "member": self.samples.member[sample],
                "measure": measure,
                "issued_at_utc": timeline.times(self.samples.issue[sample]),
                "slot_start_utc": timeline.times(self.samples.issue[sample] + horizon),
                "horizon_min": (horizon + 1) * timeline.step_min,
                "actual_min": self.samples.target[cells],
            }
        ).with_columns(split=pl.lit(split))
        lower, upper = self.bounds
        parts = [
            common.with_columns(
                model=pl.lit(name), predicted_min=self.predicted[name][cells].astype(np.float32)
            ).with_columns(**({"lower_min": lower[cells], "upper_min": upper[cells]} if name == DEFAULT else {}))
            for name in models or self.predicted
        ]
        return pl.concat(parts, how="diagonal").fill_nan(None)

    def coverage(self, horizon: int | slice = slice(None), measure: int = 0) -> float:
        actual, (lower, upper) = self.samples.target[:, horizon, measure], self.bounds[:, :, horizon, measure]
        return float(((lower <= actual) & (actual <= upper)).sum() / max((~np.isnan(actual)).sum(), 1))


def on_test_days(forecaster: Forecaster, later: Samples, test_start: int, step_min: int) -> Forecasts:
    """`later` has the validation and test samples. The forecaster keeps the newest intervals for its forecasts."""
    predicted, is_test = forecaster.predict(later), later.issue >= test_start
    bounds = intervals.rolling_bounds(later, predicted[DEFAULT], test_start, step_min, forecaster.scales["least"])
    misses = intervals.relative_misses(later, predicted[DEFAULT])
    forecaster.notes["quantiles"] = intervals.recent_quantiles(
        later, misses, later.issue.max() + 10**6, step_min
    ).tolist()
    return Forecasts(later.take(is_test), {name: values[is_test] for name, values in predicted.items()}, bounds)


def forecast(forecaster: Forecaster, samples: Samples) -> Forecasts:
    predicted = forecaster.predict(samples)
    quantiles = np.array(forecaster.notes["quantiles"])
    return Forecasts(samples, predicted, intervals.bounds(predicted[DEFAULT], quantiles, forecaster.scales["least"]))


def describe_blend(blend: dict[str, float]) -> str:
    return " + ".join(name if weight == 1 else f"{weight:.0%} {name}" for name, weight in blend.items())
