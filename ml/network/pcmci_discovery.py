"""From series to edges with PCMCI: the default recipe, the paper's, and the paper's sweep."""

import numpy as np
import polars as pl

from knockon.ml.network.conditioning import Parent, residuals
from knockon.ml.network.day_tests import day_tests
from knockon.ml.network.drivers import Drivers, due_to_twins, find_drivers
from knockon.ml.network.gram import LaggedGram, critical_value, two_sided_p
from knockon.ml.network.pcmci import Pcmci, pcmci
from knockon.ml.network.series import Series, lagged
from knockon.ml.network.settings import NetworkSettings
from knockon.ml.network.significance import (
    Discovery,
    first_reason,
    is_too_weak,
    pair_table,
    q_values,
    t_for,
    t_statistic,
    traffic_weights,
    without_echoes,
)

_SHORTLIST_ALPHA = 0.2
_PUBLISHED_ALPHA = 0.05
# An airport's weaker parents share in what its hubs pass on, and as conditions would hide it.
_ESTABLISHED_T, _ESTABLISHED_AIRPORT_T = 5, 10
_MOST_CONDITIONS = 8
_ROUNDS = 3


def discover(series: Series, settings: NetworkSettings) -> Discovery:
    """Links that PCMCI shortlists and that hold up, day by day, once shared causes are taken out."""
    max_lag = settings.max_lag(series.step_min, series.is_airports)
    cleaned, drivers = without_shared_causes(series, max_lag)
    found = pcmci(cleaned, max_lag, settings.pc_alpha, settings.max_parents)
    del cleaned
    parents = _established_parents(series, found, max_lag, drivers)
    if drivers is not None and drivers.count:
        left = residuals(series, series.scores, parents, max_lag, drivers)
        drivers = find_drivers(left.with_present, left.with_shared)
    shocks = residuals(series, series.scores, parents, max_lag, drivers, leave_out_causes=True)

    is_shortlisted = np.abs(found.values).max(axis=0) >= critical_value(_SHORTLIST_ALPHA, found.freedom.min())
    effect, cause = np.nonzero((is_shortlisted & series.tested_pairs()).T)
    tests = day_tests(series, shocks, cause, effect, max_lag, has_drivers=bool(drivers and drivers.count))
    weights = traffic_weights(series.volume)[cause, effect]
    pairs = max(int(series.tested_pairs().sum()), 1)
    q = q_values(np.minimum(tests.p / weights, 1), pairs)
    values = found.values[:, cause, effect]
    strength = values.max(axis=0, initial=-1)
    dropped_by = first_reason(
        negative_effect=(strength <= 0) | ((strength < -values.min(axis=0, initial=1)) & (q > settings.fdr)),
        day_clustered_test=tests.p > 0.05,
        false_discovery_rate=q > settings.fdr,
        too_weak=is_too_weak(series, cause, effect, tests.t, series.days),
        shared_cause=tests.is_simultaneous,
    )
    if drivers is not None:
        is_twins = due_to_twins(series.scores, drivers, shocks.slopes, cause, effect) & (tests.p <= 0.05)
        dropped_by = dropped_by.scatter(np.flatnonzero(is_twins), "shared_cause")
    lag = (values * (series.lag_profiles(max_lag)[:, cause, effect] + 0.5)).argmax(axis=0) + 1
    dropped_by = without_echoes(cause, effect, lag, strength, dropped_by)
    is_edge = dropped_by.is_null().to_numpy()
    allowed_p = settings.fdr * (q <= settings.fdr).sum() / pairs * weights * tests.share
    table = pair_table(cause, effect, lag, strength, tests.p, q, dropped_by)
    return Discovery(table, tests.evidence_of(is_edge), t_for(allowed_p[is_edge], series.days))


def without_shared_causes(series: Series, max_lag: int) -> tuple[np.ndarray, Drivers | None]:
    """Scores less weather and the network's mean or, for other series, less any hidden drivers."""
    drivers, none = None, [()] * series.count
    if not series.is_airports:
        left = residuals(series, series.scores, _own_past(series), max_lag)
        drivers = find_drivers(left.with_present, left.with_shared)
        # Links and drivers each blur the other's estimate, so they are found in turn.
        for _ in range(_ROUNDS if drivers.count else 0):
            found = pcmci(residuals(series, series.scores, none, max_lag, drivers).values, max_lag, 0.01, 3)
            left = residuals(
                series, series.scores, _established_parents(series, found, max_lag, drivers), max_lag, drivers
            )
            drivers = find_drivers(left.with_present, left.with_shared)
    return residuals(series, series.scores, none, max_lag, drivers).values, drivers


def traces_of_drivers(series: Series, settings: NetworkSettings, edges: pl.DataFrame) -> pl.Series:
    """`shared_cause` for each of another method's edges that does not stand out from what hidden drivers leave in all pairs.

    Drivers are only estimated, so any series that they move still helps to predict the others. So does a cause's twin.
    """
    is_trace = np.zeros(len(edges), dtype=bool)
    drivers = without_shared_causes(series, settings.max_lag(series.step_min, series.is_airports))[1]
    if drivers is not None and (drivers.count or len(set(drivers.families)) < series.count):
        pairs = discover(series, settings).pairs.filter(pl.col("dropped_by").ne_missing("shared_cause"))
        clear = set(pairs.filter(pl.col("p_value") <= 0.05).select("cause", "effect").rows())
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
    least_t = _ESTABLISHED_AIRPORT_T if series.is_airports else _ESTABLISHED_T
    for effect, candidates in enumerate(found.parents):
        links = [(int(c) % series.count, int(c) // series.count) for c in candidates[: 4 * _MOST_CONDITIONS]]
        links = [link for link in links if link not in parents[effect]]
        products = np.array([lagged(shocks[:, cause], lag) * shocks[:, effect] for cause, lag in links])
        t = t_statistic(products.reshape(len(links), series.days, series.day).sum(axis=2))
        sure = [index for index, size in enumerate(np.abs(t)) if size > least_t][:_MOST_CONDITIONS]
        if not series.is_airports:
            sure = _needed(sure, [lagged(shocks[:, cause], lag) for cause, lag in links], shocks[:, effect])
        parents[effect] += [links[index] for index in sure]
    return parents


def _needed(chosen: list[int], columns: list[np.ndarray], target: np.ndarray) -> list[int]:
    """Without those that only stand in for another, as a cause's twin does. The least needed goes first."""
    chosen = chosen.copy()
    while len(chosen) > 1:
        design = np.array([columns[index] for index in chosen])
        inverse = np.linalg.pinv(design @ design.T)
        slopes = inverse @ design @ target
        t = np.abs(slopes) / np.sqrt(inverse.diagonal() * np.var(target - slopes @ design))
        if t.min() > 3:
            break
        del chosen[t.argmin()]
    return chosen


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
