"""One test a pair: a t-test on daily sums of the product of both residuals, at its best lag or over all lags."""

from dataclasses import dataclass

import numpy as np

from knockon.ml.network.conditioning import Residuals
from knockon.ml.network.series import Series, lagged
from knockon.ml.network.significance import t_for, t_statistic, upper_tail
from knockon.ml.parallel import in_parallel

_WEATHER_MEMORY = 0.35  # The share of a shared shock that is left in both residuals an hour later.
_SERIES_A_BLOCK = 24  # Of causes, and of effects. A block's daily sums then stay small, however many series there are.
_LEAST_T = 1.6  # No p-value of 0.05 has less.


@dataclass(frozen=True)
class DayTests:
    p: np.ndarray
    t: np.ndarray  # Of the deciding statistic.
    share: np.ndarray  # The part of a pair's error budget that it had.
    is_simultaneous: np.ndarray
    evidence: list[np.ndarray | None]  # Its daily sums, unless the pair is clearly no link.
    days: int

    def evidence_of(self, is_link: np.ndarray) -> np.ndarray:
        return np.array([self.evidence[row] for row in np.flatnonzero(is_link)], np.float32).reshape(-1, self.days)


def day_tests(
    series: Series, shocks: Residuals, cause: np.ndarray, effect: np.ndarray, max_lag: int, has_drivers: bool
) -> DayTests:
    days, day, side = series.days, series.day, _SERIES_A_BLOCK
    values = np.ascontiguousarray(shocks.values.T, np.float32)
    profiles = series.lag_profiles(max_lag)
    fading = (_WEATHER_MEMORY ** (np.arange(1, max_lag + 1) * 24 / day)).astype(np.float32)
    shares = np.array([0.8] + [0.2 / max_lag] * max_lag if series.is_airports else [0.2] + [0.8 / max_lag] * max_lag)
    hurdles = t_for(1e-4 * shares, days)
    t, is_simultaneous = np.zeros((len(cause), max_lag + 1)), np.zeros(len(cause), dtype=bool)
    evidence: list[np.ndarray | None] = [None] * len(cause)

    def test_block(first_cause: int, windows: np.ndarray, first_effect: int) -> None:
        rows = np.flatnonzero((cause // side == first_cause // side) & (effect // side == first_effect // side))
        causes, effects = cause[rows] - first_cause, effect[rows] - first_effect
        targets = values[first_effect : first_effect + side].reshape(-1, days, day).transpose(1, 2, 0)
        # Days × lags × causes × effects.
        daily = (windows.reshape(days, -1, day) @ np.ascontiguousarray(targets)).reshape(*windows.shape[:3], -1)
        for row, source, sink in zip(rows, causes, effects, strict=True):
            if (target := shocks.without_cause.get((cause[row], effect[row]))) is not None:
                daily[:, :, source, sink] = np.einsum("dls,ds->dl", windows[:, :, source], target.reshape(days, day))
        profile = profiles[:, first_cause : first_cause + side, first_effect : first_effect + side]
        same_step, over_lags = daily[:, 0], np.einsum("dlce,lce->dce", daily[:, 1:], profile)
        # Weather that two airports share ties them within the hour, and then fades. A link has to show beyond that.
        beyond = over_lags - same_step * np.tensordot(fading, profile, 1)
        is_shared = (t_statistic(same_step, 0) > 3) & (t_statistic(beyond, 0) < t_for(np.array(0.05), days))
        daily[:, 0] = over_lags
        is_simultaneous[rows], t[rows] = is_shared[causes, effects], t_statistic(daily, 0)[:, causes, effects].T
        for row, lag, source, sink in zip(rows, (t[rows] - hurdles).argmax(axis=1), causes, effects, strict=True):
            if t[row, lag] > _LEAST_T:
                evidence[row] = daily[:, lag, source, sink].copy()

    def test_causes(first: int) -> None:
        windows = np.stack([lagged(values[first : first + side].T, lag).T for lag in range(max_lag + 1)])
        by_day = np.ascontiguousarray(windows.reshape(max_lag + 1, -1, days, day).transpose(2, 0, 1, 3))
        for first_effect in range(0, series.count, side):
            test_block(first, by_day, first_effect)

    in_parallel(test_causes, range(0, series.count, side))
    deciding = (t - hurdles).argmax(axis=1)
    decided = standing_out = t[np.arange(len(t)), deciding]
    if has_drivers and len(t) >= 30:
        # Estimated drivers leave a trace in every pair, so a link must stand out from the common run of them.
        centre = np.maximum(np.median(t[:, 1:]), 0)
        standing_out = (decided - centre) / max(np.median(np.abs(t[:, 1:] - centre)) / 0.6745, 1)
    p = np.minimum(upper_tail(standing_out, days) / shares[deciding], 1)
    return DayTests(p, decided, shares[deciding], is_simultaneous & series.is_airports, evidence, days)
