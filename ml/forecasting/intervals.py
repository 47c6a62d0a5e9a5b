"""80% intervals from the recent record of the forecasts themselves, so that they keep their coverage as seasons change."""

import numpy as np

from knockon.ml.forecasting.samples import Samples

COVERAGE = 0.8
MEMORY_DAYS = 21
_SETTLING_HOURS = 6  # By then nearly every flight of a slot has left, so its miss is known.


def relative_misses(samples: Samples, predicted: np.ndarray) -> np.ndarray:
    return (samples.target - predicted) / _reach(predicted)


def recent_quantiles(
    samples: Samples, misses: np.ndarray, step: int, step_min: int, least_count: int = 0
) -> np.ndarray:
    """2 × horizons × measures, from the forecasts whose outcomes were known at this step; NaN if they are too few."""
    known_before = step - misses.shape[1] - _SETTLING_HOURS * 60 // step_min
    earlier = samples.issue[samples.issue < known_before]
    newest = earlier.max() if len(earlier) else step
    recent = np.sort(
        misses[(samples.issue <= newest) & (samples.issue > newest - MEMORY_DAYS * 1440 // step_min)], axis=0
    )
    counts = (~np.isnan(recent)).sum(axis=0)
    ranks = np.rint(np.array([(1 - COVERAGE) / 2, (1 + COVERAGE) / 2])[:, None, None] * np.maximum(counts - 1, 0))
    if not len(recent):
        return np.full(ranks.shape, np.nan)
    return np.where(counts >= least_count, np.take_along_axis(recent, ranks.astype(int), axis=0), np.nan)


def bounds(predicted: np.ndarray, quantiles: np.ndarray, least: list[float]) -> np.ndarray:
    """Lower and upper bounds, stacked."""
    lower, upper = predicted + quantiles[:, None] * _reach(predicted)
    return np.stack([np.clip(lower, least, predicted), np.maximum(upper, predicted)])


def rolling_bounds(
    samples: Samples, predicted: np.ndarray, first: int, step_min: int, least: list[float]
) -> np.ndarray:
    """Bounds for the samples issued from `first` on, renewed each day from those before."""
    misses, day = relative_misses(samples, predicted), 1440 // step_min
    result = np.full((2, *predicted.shape), np.nan)
    for start in np.unique((samples.issue[samples.issue >= first] - first) // day) * day + first:
        rows = (samples.issue >= start) & (samples.issue < start + day)
        result[:, rows] = bounds(predicted[rows], recent_quantiles(samples, misses, start, step_min), least)
    return result[:, samples.issue >= first]


def _reach(predicted: np.ndarray) -> np.ndarray:
    """Misses grow with the forecast."""
    return np.abs(predicted) + 3
