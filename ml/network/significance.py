"""Tests that treat a day as one observation, and the control of false discoveries over all pairs."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl
from scipy.special import stdtr, stdtrit

from knockon.ml.network.series import Series
from knockon.ml.parallel import spread

_EVEN_SHARE = 0.1
_LEAST_CORRELATION = 0.33  # Of hourly values, between two airports with one flight a day.
_ECHO_RATIO = 1.5
_ECHO_REACH = 4  # An echo is at most so many times the product of its two links.
_RESAMPLE_PIECES = 4


@dataclass
class Discovery:
    """`pairs` has a row for each link considered: `cause` and `effect` as indices, `lag_steps`, `strength`, `p_value`,
    `q_value`, and `dropped_by`, which is null for an edge."""

    pairs: pl.DataFrame
    # Edges × days: each day's evidence for each edge, and the t statistic that it had to reach.
    evidence: np.ndarray | None = None
    critical_t: np.ndarray | None = None

    @property
    def edges(self) -> pl.DataFrame:
        return self.pairs.filter(pl.col("dropped_by").is_null()).drop("dropped_by")

    def without(self, reasons: pl.Series) -> Discovery:
        """Drop the edges that have a reason. `reasons` has one item an edge."""
        dropped_by, is_kept = self.pairs["dropped_by"], reasons.is_null().to_numpy()
        pairs = self.pairs.with_columns(dropped_by.clone().scatter(dropped_by.is_null().arg_true(), reasons))
        assert self.evidence is not None and self.critical_t is not None
        return Discovery(pairs, self.evidence[is_kept], self.critical_t[is_kept])


def pair_table(*columns: np.ndarray | pl.Series) -> pl.DataFrame:
    names = ("cause", "effect", "lag_steps", "strength", "p_value", "q_value", "dropped_by")
    return pl.DataFrame(dict(zip(names, columns, strict=True)))


def t_statistic(daily: np.ndarray, axis: int = -1) -> np.ndarray:
    days = daily.shape[axis]
    return t_from_moments(daily.sum(axis=axis, dtype=float), np.square(daily).sum(axis=axis, dtype=float), days)


def t_from_moments(total: np.ndarray, squares: np.ndarray, days: int) -> np.ndarray:
    variance = np.maximum(squares - total**2 / days, 0) * days / (days - 1)
    return np.divide(total, np.sqrt(variance), out=np.zeros_like(variance), where=variance > 1e-20)


def upper_tail(t: np.ndarray, days: int) -> np.ndarray:
    return stdtr(days - 1, -t)


def t_for(p: np.ndarray, days: int) -> np.ndarray:
    return -stdtrit(days - 1, np.minimum(p, 0.5))


def traffic_weights(volume: np.ndarray) -> np.ndarray:
    """Each pair's share of the error budget, 1 on average. Busy pairs get more, as they are likelier to be linked."""
    product = np.outer(volume, volume)
    np.fill_diagonal(product, 0)
    return _EVEN_SHARE + (1 - _EVEN_SHARE) * product / (product.sum() / (product.size - len(volume)))


def is_too_weak(series: Series, cause: np.ndarray, effect: np.ndarray, t: np.ndarray, days: int) -> np.ndarray:
    """One aircraft is much of a small airport's hour, so a real link between two such is strong. A faint one is their weather.

    Only between hubs is a faint link many minutes.
    """
    flights_a_day = series.volume / series.days
    least = _LEAST_CORRELATION / (flights_a_day[cause] * flights_a_day[effect]) ** 0.25
    return (t / np.sqrt(24 * days) < least) & series.is_airports


def q_values(p: np.ndarray, tests: int) -> np.ndarray:
    """Benjamini-Hochberg. Those of the `tests` that are not in `p` count as p = 1."""
    from scipy.stats import false_discovery_control

    return false_discovery_control(np.pad(p, (0, tests - len(p)), constant_values=1))[: len(p)]


def first_reason(**failed: np.ndarray) -> pl.Series:
    """For each link, the name of the first stage that it failed, or null."""
    stages = np.select(list(failed.values()), range(len(failed)), len(failed))
    return pl.Series([*failed, None], dtype=pl.String).gather(stages)


def without_echoes(
    cause: np.ndarray, effect: np.ndarray, lag: np.ndarray, strength: np.ndarray, dropped_by: pl.Series
) -> pl.Series:
    """Drop A → C where A → B and B → C are both far stronger, come sooner, and could account for it.

    One aircraft carries a delay over several legs, and B's mean is too rough a measure of it to explain that away.
    """
    edges = pl.DataFrame({"cause": cause, "effect": effect, "lag": lag, "strength": strength}).with_row_index()
    edges = edges.filter(dropped_by.is_null())
    echoes = (
        edges.join(edges, on="cause", suffix="_first")
        .filter(pl.col("strength_first") > _ECHO_RATIO * pl.col("strength"), pl.col("lag_first") <= pl.col("lag"))
        .join(edges, left_on=["effect_first", "effect"], right_on=["cause", "effect"], suffix="_second")
        .filter(pl.col("strength_second") > _ECHO_RATIO * pl.col("strength"), pl.col("lag_second") <= pl.col("lag"))
        .filter(pl.col("strength") < _ECHO_REACH * pl.col("strength_first") * pl.col("strength_second"))
    )
    return dropped_by.clone().scatter(echoes["index"].unique().sort(), "indirect")


def recurrence(discovery: Discovery, random: np.random.Generator, resamples: int = 200) -> np.ndarray | None:
    """The share of resamples of the days in which each edge would still pass its test."""
    if discovery.evidence is None or discovery.critical_t is None:
        return None
    days = discovery.evidence.shape[1]
    counts = random.multinomial(days, np.full(days, 1 / days), resamples).T.astype(float)
    passes = partial(_passes, discovery.evidence, discovery.critical_t)
    return np.sum(list(spread(passes, np.array_split(counts, _RESAMPLE_PIECES, axis=1))), axis=0) / resamples


def _passes(evidence: np.ndarray, critical_t: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """How many of these resamples each edge passes. `counts` is days × resamples."""
    t = t_from_moments(evidence @ counts, np.square(evidence) @ counts, len(counts))
    return (t >= critical_t[:, None]).sum(axis=1)
