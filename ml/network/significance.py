"""Tests that treat a day as one observation, and the control of false discoveries over all pairs."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl
from scipy.special import stdtr, stdtrit

from knockon.ml.results import JobResult

_EVEN_SHARE = 0.1


@dataclass
class Discovery:
    """`pairs` has a row for each link considered: `cause` and `effect` as indices, `lag_steps`, `strength`, `p_value`,
    `q_value`, and `dropped_by`, which is null for an edge."""

    pairs: pl.DataFrame
    # Edges × days: each day's evidence for each edge, and the t statistic that it had to reach.
    evidence: np.ndarray | None = None
    critical_t: np.ndarray | None = None
    extras: JobResult = field(default_factory=JobResult)

    @property
    def edges(self) -> pl.DataFrame:
        return self.pairs.filter(pl.col("dropped_by").is_null()).drop("dropped_by")


def pair_table(*columns: np.ndarray | pl.Series) -> pl.DataFrame:
    names = ("cause", "effect", "lag_steps", "strength", "p_value", "q_value", "dropped_by")
    return pl.DataFrame(dict(zip(names, columns, strict=True)))


def t_statistic(daily: np.ndarray, axis: int = -1) -> np.ndarray:
    days = daily.shape[axis]
    return t_from_moments(daily.sum(axis=axis, dtype=float), np.square(daily).sum(axis=axis, dtype=float), days)


def t_from_moments(total: np.ndarray, squares: np.ndarray, days: int) -> np.ndarray:
    spread = np.maximum(squares - total**2 / days, 0) * days / (days - 1)
    return np.divide(total, np.sqrt(spread), out=np.zeros_like(spread), where=spread > 1e-20)


def upper_tail(t: np.ndarray, days: int) -> np.ndarray:
    return stdtr(days - 1, -t)


def t_for(p: np.ndarray, days: int) -> np.ndarray:
    return -stdtrit(days - 1, np.minimum(p, 0.5))


def traffic_weights(volume: np.ndarray) -> np.ndarray:
    """Each pair's share of the error budget, 1 on average. Busy pairs get more, as they are likelier to be linked."""
    product = np.outer(volume, volume)
    np.fill_diagonal(product, 0)
    return _EVEN_SHARE + (1 - _EVEN_SHARE) * product / (product.sum() / (product.size - len(volume)))


def q_values(p: np.ndarray, tests: int) -> np.ndarray:
    """Benjamini-Hochberg. Those of the `tests` that are not in `p` count as p = 1."""
    order = np.argsort(p)
    ranked = p[order] * tests / np.arange(1, len(p) + 1)
    q = np.empty(len(p))
    q[order] = np.minimum(np.minimum.accumulate(ranked[::-1])[::-1], 1)
    return q


def first_reason(**failed: np.ndarray) -> pl.Series:
    """For each link, the name of the first stage that it failed, or null."""
    stages = np.select(list(failed.values()), range(len(failed)), len(failed))
    return pl.Series([*failed, None], dtype=pl.String).gather(stages)


def recurrence(discovery: Discovery, random: np.random.Generator, resamples: int = 200) -> np.ndarray | None:
    """The share of resamples of the days in which each edge would still pass its test."""
    if discovery.evidence is None or discovery.critical_t is None:
        return None
    days = discovery.evidence.shape[1]
    counts = random.multinomial(days, np.full(days, 1 / days), resamples).T.astype(float)
    t = t_from_moments(discovery.evidence @ counts, np.square(discovery.evidence) @ counts, days)
    return (t >= discovery.critical_t[:, None]).mean(axis=1)
