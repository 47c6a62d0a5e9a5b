"""From series to edges with PCMCI: the default recipe, the paper's, and the paper's sweep."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from knockon.ml.network.conditioning import Drivers, Parent, Residuals, find_drivers, residuals
from knockon.ml.network.gram import LaggedGram, critical_value, two_sided_p
from knockon.ml.network.pcmci import Pcmci, pcmci
from knockon.ml.network.series import Series, lagged
from knockon.ml.network.settings import NetworkSettings
from knockon.ml.network.significance import (
    Discovery,
    first_reason,
    pair_table,
    q_values,
    t_for,
    t_statistic,
    traffic_weights,
    upper_tail,
    without_echoes,
)

_SHORTLIST_ALPHA = 0.2
_PUBLISHED_ALPHA = 0.05
_ESTABLISHED_T = 5
_MOST_CONDITIONS = 8
# An aircraft takes one to four hours to carry a delay on, and the lag differs from flight to flight.
_LAG_PROFILE = (0.7, 1, 1, 0.8, 0.6, 0.4)


def discover(series: Series, settings: NetworkSettings) -> Discovery:
    """Links that PCMCI shortlists and that hold up, day by day, once shared causes are taken out."""
    max_lag = settings.max_lag(series.step_min, series.is_airports)
    cleaned, drivers = without_shared_causes(series, max_lag)
    found = pcmci(cleaned, max_lag, settings.pc_alpha, settings.max_parents)
    parents = _established_parents(series, found, max_lag, drivers)
    if drivers is not None:
        drivers = find_drivers(residuals(series, series.scores, parents, max_lag, drivers).with_shared)
    shocks = residuals(series, series.scores, parents, max_lag, drivers, leave_out_causes=True)

    is_shortlisted = np.abs(found.values).max(axis=0) >= critical_value(_SHORTLIST_ALPHA, found.freedom.min())
    effect, cause = np.nonzero((is_shortlisted & series.tested_pairs()).T)
    tests = _test_by_day(series, shocks, cause, effect, max_lag, has_drivers=drivers is not None)
    weights = traffic_weights(series.volume)[cause, effect]
    pairs = max(int(series.tested_pairs().sum()), 1)
    q = q_values(np.minimum(tests.p / weights, 1), pairs)
    values = found.values[:, cause, effect]
    strength = values.max(axis=0, initial=-1)
    dropped_by = first_reason(
        negative_effect=(strength <= 0) | ((strength < -values.min(axis=0, initial=1)) & (q > settings.fdr)),
        day_clustered_test=tests.p > 0.05,
        false_discovery_rate=q > settings.fdr,
        shared_cause=tests.is_simultaneous,
    )
    lag = values.argmax(axis=0) + 1
    dropped_by = without_echoes(cause, effect, lag, strength, dropped_by)
    is_edge = dropped_by.is_null().to_numpy()
    allowed_p = settings.fdr * (q <= settings.fdr).sum() / pairs * weights * tests.share
    table = pair_table(cause, effect, lag, strength, tests.p, q, dropped_by)
    return Discovery(table, tests.evidence[is_edge], t_for(allowed_p[is_edge], series.days))


def without_shared_causes(series: Series, max_lag: int) -> tuple[np.ndarray, Drivers | None]:
    """Scores less weather and the network's mean or, for other series, less any hidden drivers."""
    drivers, none = None, [()] * series.count
    if not series.is_airports:
        parents = _own_past(series)
        drivers = find_drivers(residuals(series, series.scores, parents, max_lag).values)
        # Links and drivers each blur the other's estimate, so they are found in turn.
        for _ in range(2 if drivers else 0):
            found = pcmci(residuals(series, series.scores, none, max_lag, drivers).values, max_lag, 0.01, 3)
            parents = _established_parents(series, found, max_lag, drivers)
            drivers = find_drivers(residuals(series, series.scores, parents, max_lag, drivers).with_shared)
    return residuals(series, series.scores, none, max_lag, drivers).values, drivers


def traces_of_drivers(series: Series, settings: NetworkSettings, edges: pl.DataFrame) -> pl.Series:
    """`shared_cause` for each of another method's edges that does not stand out from what hidden drivers leave in all pairs.

    Drivers are only estimated, so any series that they move still helps to predict the others.
    """
    is_trace = np.zeros(len(edges), dtype=bool)
    if without_shared_causes(series, settings.max_lag(series.step_min, series.is_airports))[1] is not None:
        clear = set(discover(series, settings).pairs.filter(pl.col("p_value") <= 0.05).select("cause", "effect").rows())
        is_trace[:] = [link not in clear for link in edges.select("cause", "effect").rows()]
    return first_reason(shared_cause=is_trace)


def _own_past(series: Series) -> list[list[Parent]]:
    lags = range(1, 2 * series.day // 24 + 1) if series.is_airports else (1, 2)
    return [[(index, lag) for lag in lags] for index in range(series.count)]


def _established_parents(series: Series, found: Pcmci, max_lag: int, drivers: Drivers | None) -> list[list[Parent]]:
    """Each series' recent past, and those of its PCMCI parents that the days agree on beyond doubt.

    A parent that is only the luckiest of hundreds would, as a condition, hide real links that resemble it.
    """
    parents = [[(index, lag) for index, lag in own if lag <= max_lag] for own in _own_past(series)]
    shocks = residuals(series, series.scores, parents, max_lag, drivers).values
    for effect, candidates in enumerate(found.parents):
        links = [(int(c) % series.count, int(c) // series.count) for c in candidates[: 4 * _MOST_CONDITIONS]]
        links = [link for link in links if link not in parents[effect]]
        products = np.array([lagged(shocks[:, cause], lag) * shocks[:, effect] for cause, lag in links])
        t = t_statistic(products.reshape(len(links), series.days, series.day).sum(axis=2))
        parents[effect] += [link for link, size in zip(links, np.abs(t), strict=True) if size > _ESTABLISHED_T][
            :_MOST_CONDITIONS
        ]
    return parents


@dataclass(frozen=True)
class _DayTests:
    p: np.ndarray
    share: np.ndarray  # The part of a pair's error budget that its deciding statistic had.
    evidence: np.ndarray
    is_simultaneous: np.ndarray


def _test_by_day(
    series: Series, shocks: Residuals, cause: np.ndarray, effect: np.ndarray, max_lag: int, has_drivers: bool
) -> _DayTests:
    """One test a pair: a t-test on daily sums of the product of both residuals, at its best lag or over all lags."""
    days, day = series.days, series.day
    padded = np.zeros((series.count, max_lag + days * day), dtype=np.float32)
    padded[:, max_lag:] = shocks.values.T
    # Days × (series and lag) × steps of the day.
    windows = np.stack([padded[:, max_lag - lag :][:, : days * day] for lag in range(max_lag + 1)], axis=1)
    windows = np.ascontiguousarray(windows.reshape(-1, days, day).transpose(1, 0, 2))
    targets = shocks.values.astype(np.float32).reshape(days, day, series.count)
    profile = np.interp(np.linspace(0, 5, max_lag), range(6), _LAG_PROFILE).astype(np.float32)
    shares = np.array([0.8] + [0.2 / max_lag] * max_lag if series.is_airports else [0.2] + [0.8 / max_lag] * max_lag)
    t, evidence = np.zeros((len(cause), max_lag + 1)), np.zeros((len(cause), days), dtype=np.float32)
    is_simultaneous = np.zeros(len(cause), dtype=bool)
    group = max(1, 20_000_000 // (days * len(windows[0])))
    for first in range(0, series.count, group):
        sums = (windows @ targets[:, :, first : first + group]).reshape(days, series.count, max_lag + 1, -1)
        rows = np.flatnonzero((effect >= first) & (effect < first + group))
        daily = sums[:, cause[rows], :, effect[rows] - first]  # Pairs × days × lags.
        for position, row in enumerate(rows):
            if (target := shocks.without_cause.get((cause[row], effect[row]))) is not None:
                lags = windows[:, cause[row] * (max_lag + 1) : (cause[row] + 1) * (max_lag + 1)]
                daily[position] = np.einsum("dls,ds->dl", lags, target.reshape(days, day))
        everyone = np.arange(len(rows))
        peak = daily[everyone, :, daily[:, :, 1:].sum(axis=1).argmax(axis=1) + 1]
        # Weather that two airports share ties them most within the same hour; a delay needs time to travel.
        same_step = daily[:, :, 0]
        is_simultaneous[rows] = (t_statistic(same_step) > 3) & (same_step.sum(axis=1) > peak.sum(axis=1))
        daily[:, :, 0] = daily[:, :, 1:] @ profile
        t[rows] = t_statistic(daily, axis=1)
        evidence[rows] = daily[everyone, :, (t[rows] - t_for(1e-4 * shares, days)).argmax(axis=1)]
    deciding = (t - t_for(1e-4 * shares, days)).argmax(axis=1)
    if has_drivers and len(t) >= 30:
        # Estimated drivers leave a trace in every pair, so a link must stand out from the common run of them.
        centre = np.maximum(np.median(t[:, 1:]), 0)
        t = (t - centre) / max(np.median(np.abs(t[:, 1:] - centre)) / 0.6745, 1)
    p = upper_tail(t[np.arange(len(t)), deciding], days) / shares[deciding]
    return _DayTests(np.minimum(p, 1), shares[deciding], evidence, is_simultaneous & series.is_airports)


def discover_as_published(series: Series, settings: NetworkSettings, gram: LaggedGram | None = None) -> Discovery:
    """Raw means with empty hours as 0; the second stage tests the first stage's parents, each at p ≤ 0.05."""
    max_lag = settings.max_lag(series.step_min, series.is_airports)
    found = pcmci(gram or published_gram(series, settings), max_lag, settings.pc_alpha, settings.max_parents)
    values = np.where(found.is_parent(), found.values, 0)
    cause, effect = np.nonzero(found.is_parent().any(axis=0) & series.tested_pairs())
    lag = np.abs(values[:, cause, effect]).argmax(axis=0)
    strength = values[lag, cause, effect]
    p = two_sided_p(strength, found.freedom[lag, cause, effect])
    q = q_values(p, series.count * (series.count - 1) * max_lag)
    return Discovery(pair_table(cause, effect, lag + 1, strength, p, q, first_reason(mci_test=p > _PUBLISHED_ALPHA)))


def published_gram(series: Series, settings: NetworkSettings) -> LaggedGram:
    return LaggedGram(np.nan_to_num(series.values), 2 * settings.max_lag(series.step_min, series.is_airports))
