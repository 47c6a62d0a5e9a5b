"""Takes out of each series what is not propagation: what all series share, its weather, and its known parents."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from knockon.ml.network.drivers import Drivers
from knockon.ml.network.series import Series
from knockon.ml.parallel import in_parallel

# With fewer airports than this, a cause is so much of the network's mean that it must be left out of it.
FEW_AIRPORTS = 30

Parent = tuple[int, int]  # A series and a lag.


@dataclass
class Residuals:
    values: np.ndarray
    # These two are for finding drivers, and stay 0 for airports.
    with_shared: np.ndarray  # Only the parents are taken out.
    with_present: np.ndarray  # All is taken out but the drivers' present.
    slopes: dict[tuple[int, int], float] = field(default_factory=dict)  # For (cause, effect), summed over the lags.
    # For (cause, effect): the effect's residual when that cause is left out of its conditions.
    without_cause: dict[tuple[int, int], np.ndarray] = field(default_factory=dict)


def residuals(
    series: Series,
    values: np.ndarray,
    parents: Sequence[Iterable[Parent]],
    max_lag: int,
    drivers: Drivers | None = None,
    *,
    leave_out_causes: bool = False,
) -> Residuals:
    """Regress each series on its parents and on what it shares with the others, now and at each lag.

    Airports share the mean of the rest of the network, and have their weather; other series share `drivers`.
    """
    steps, count = values.shape
    padded = np.zeros((count, steps + max_lag))
    padded[:, max_lag:] = values.T
    total = padded.sum(axis=0)
    estimates = None if drivers is None else drivers.shocks @ drivers.loadings
    empty = partial(np.zeros, (steps, count), order="F")
    result = Residuals(empty(), empty(), empty())
    is_few = series.is_airports and count < FEW_AIRPORTS
    # Where the mean's past would hide a cause, only its present is taken out until that cause can be left out of it.
    mean_lags = range((1 if is_few else max_lag + 1) if series.is_airports else 0)

    def regress(effect: int) -> None:
        rows = np.flatnonzero(series.weights[:, effect]) + max_lag
        links = sorted(parents[effect])
        columns = [padded[cause, rows - lag] for cause, lag in links]
        if series.weather is not None:
            columns += _at_lags(
                series.weather[:, effect], rows - max_lag, range(0, 3 * series.day // 24, series.day // 24)
            )
        present = slice(0)
        if drivers is not None and estimates is not None:
            family = drivers.families == drivers.families[effect]
            others = estimates - drivers.shocks[:, family] @ drivers.loadings[family]
            present = slice(len(columns), len(columns) + drivers.count)
            columns += _at_lags(others, rows - max_lag, [0]) + _at_lags(
                drivers.levels, rows - max_lag, range(1, max_lag + 1)
            )
        rest = total - padded[effect]
        mean = [rest[rows - lag] for lag in mean_lags]
        weights, target = series.weights[rows - max_lag, effect], padded[effect, rows]
        fit = _Regression(columns + mean, weights, target)
        result.values[rows - max_lag, effect], coefficients = fit.residual()
        if not series.is_airports:
            result.with_shared[rows - max_lag, effect] = target - coefficients[: len(links)] @ fit.design[: len(links)]
            result.with_present[rows - max_lag, effect] = (
                result.values[rows - max_lag, effect] + coefficients[present] @ fit.design[present]
            )
        for (cause, _), slope in zip(links, coefficients, strict=False):
            result.slopes[cause, effect] = result.slopes.get((cause, effect), 0) + slope
        if not leave_out_causes:
            return
        for cause in (set(range(count)) if is_few else {cause for cause, _ in links}) - {effect}:
            if is_few:
                mean = [(rest - padded[cause])[rows - lag] for lag in range(max_lag + 1)]
                fit = _Regression(columns + mean, weights, target)
            left_out = [index for index, link in enumerate(links) if link[0] == cause]
            result.without_cause[cause, effect] = np.zeros(steps, np.float32)
            result.without_cause[cause, effect][rows - max_lag] = fit.residual(left_out)[0]

    in_parallel(regress, range(count))
    return result


def _at_lags(columns: np.ndarray, rows: np.ndarray, lags: Iterable[int]) -> list[np.ndarray]:
    earlier = [np.maximum(rows - lag, 0) for lag in lags]
    return [column[at] for column in np.ascontiguousarray(columns.T) for at in earlier]


class _Regression:
    def __init__(self, columns: list[np.ndarray], weights: np.ndarray, target: np.ndarray) -> None:
        # The target already carries its weights, so its predictors get the same.
        self.design = np.array(columns, float).reshape(len(columns), len(target))
        self.design *= weights
        self._target = target
        self._gram, self._moments = self.design @ self.design.T, self.design @ target

    def residual(self, left_out: Sequence[int] = ()) -> tuple[np.ndarray, np.ndarray]:
        kept = np.setdiff1d(np.arange(len(self._gram)), left_out)
        gram = self._gram[np.ix_(kept, kept)]
        coefficients = np.zeros(len(self._gram))
        coefficients[kept] = np.linalg.solve(gram + np.diag(1e-9 * gram.diagonal() + 1e-12), self._moments[kept])
        return self._target - coefficients @ self.design, coefficients
