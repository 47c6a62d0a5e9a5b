"""Scores a forecaster on its test days, and turns forecasts into rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np
import polars as pl

from knockon.ml.forecasting import intervals
from knockon.ml.forecasting.forecaster import DEFAULT, LAST, USUAL, Forecaster
from knockon.ml.forecasting.samples import Samples, Timeline
from knockon.ml.results import JobResult

_LEAST_RECENT_ERRORS = 50
_BASELINES = {USUAL: "the usual value at that hour", LAST: "the last value seen"}


@dataclass(frozen=True)
class Forecasts:
    samples: Samples
    predicted: dict[str, np.ndarray]
    bounds: np.ndarray  # The default's.
    validation_errors: dict[str, np.ndarray] = field(default_factory=dict)  # Each model's, as horizons × measures.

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


def on_test_days(forecaster: Forecaster, later: Samples, test_start: int, timeline: Timeline) -> Forecasts:
    """`later` has the validation and test samples. The forecaster notes its errors on each, for want of recent ones."""
    predicted, is_test, step_min = forecaster.predict(later), later.issue >= test_start, timeline.step_min
    bounds = intervals.rolling_bounds(later, predicted[DEFAULT], test_start, step_min, forecaster.scales["least"])
    misses, end = intervals.relative_misses(later, predicted[DEFAULT]), later.issue.max() + later.target.shape[1]
    forecaster.notes |= {
        "unseen_from": str(timeline.times(later.issue.min())),
        "tested_until": str(timeline.times(end)),
        "validation_quantiles": intervals.recent_quantiles(later, misses, test_start, step_min).tolist(),
        "quantiles": intervals.recent_quantiles(later, misses, end + 10**6, step_min).tolist(),
    }
    before_test = later.target_before(test_start)
    return Forecasts(
        later.take(is_test),
        {name: values[is_test] for name, values in predicted.items()},
        bounds,
        {
            name: np.ma.masked_invalid(np.abs(values - before_test)).mean(axis=0).filled(np.nan)
            for name, values in predicted.items()
        },
    )


def forecast(
    forecaster: Forecaster, samples: Samples, earlier: Samples, timeline: Timeline, unchanged: Samples | None = None
) -> Forecasts:
    """The intervals come from the model's errors on the `earlier` samples that it did not learn from."""
    notes, issue = forecaster.notes, int(samples.issue[0])
    unseen_from, tested_until = (np.datetime64(notes.get(name, "1900")) for name in ("unseen_from", "tested_until"))
    stored = np.array(notes["quantiles" if timeline.times(np.array(issue)) >= tested_until else "validation_quantiles"])
    quantiles = stored[:, np.minimum(np.arange(samples.target.shape[1]), stored.shape[1] - 1)]
    earlier = earlier.take((timeline.times(earlier.issue) >= unseen_from) & (earlier.issue < issue))
    if len(earlier):
        misses = intervals.relative_misses(earlier, forecaster.predict(earlier)[DEFAULT])
        recent = intervals.recent_quantiles(earlier, misses, issue, timeline.step_min, _LEAST_RECENT_ERRORS)
        quantiles = np.where(np.isnan(recent), quantiles, recent)
    predicted = forecaster.predict(samples, unchanged)
    return Forecasts(samples, predicted, intervals.bounds(predicted[DEFAULT], quantiles, forecaster.scales["least"]))


def coming(table: pl.DataFrame, as_of: datetime, count: int, zone: str) -> pl.DataFrame:
    """The rows of the first slots that have not begun, with `slot_start_local`."""
    start = pl.col("slot_start_utc")
    local = start.dt.replace_time_zone("UTC").dt.convert_time_zone(zone).dt.replace_time_zone(None)
    return table.filter(start >= as_of).filter(start.rank("dense") <= count).with_columns(slot_start_local=local)


def describe_default(
    result: JobResult, forecaster: Forecaster, test: Forecasts, coverage: float, measures: Sequence[str], step_min: int
) -> None:
    """What is served, and the errors on validation days that chose it. Without `measures` there is one, with no name."""
    result.find("default", blend=forecaster.blends[0], coverage=coverage)
    for model, errors in test.validation_errors.items():
        for (horizon, measure), error in np.ndenumerate(errors):
            part = " ".join([*measures[measure : measure + 1], f"{(horizon + 1) * step_min} min"])
            result.measure(model, "validation", part, mae_min=error)
    describe_fallbacks(result, forecaster, measures, step_min)


def describe_fallbacks(result: JobResult, forecaster: Forecaster, measures: Sequence[str], step_min: int) -> None:
    won: dict[tuple[int, str], list[int]] = {}
    for horizon, measure, baseline in forecaster.fallbacks:
        won.setdefault((measure, baseline), []).append((horizon + 1) * step_min)
    for (measure, baseline), minutes in sorted(won.items()):
        name = measures[measure].replace("_", " ") if measures else "taxi-out"
        result.find("baseline_won", measure=name, baseline=_BASELINES[baseline], horizons_min=minutes)
