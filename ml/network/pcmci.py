"""PCMCI with partial correlation, for lags of at least one step. Its numbers are those of tigramite's `run_pcmci`
with `tau_min=1` and `max_conds_dim`, `max_conds_py` and `max_conds_px` all set to `max_parents`."""

from dataclasses import dataclass

import numpy as np

from knockon.ml.network.gram import LaggedGram, critical_value, two_sided_p


@dataclass(frozen=True)
class Pcmci:
    """Arrays are lag × cause × effect, from lag 1. Parents are `LaggedGram` indices, strongest first."""

    parents: list[np.ndarray]
    values: np.ndarray
    freedom: np.ndarray

    def p_values(self) -> np.ndarray:
        return two_sided_p(self.values, self.freedom)

    def is_parent(self) -> np.ndarray:
        lags, count, _ = self.values.shape
        mask = np.zeros((lags * count, count), dtype=bool)
        for effect, parents in enumerate(self.parents):
            mask[parents - count, effect] = True
        return mask.reshape(self.values.shape)


def pcmci(series: np.ndarray | LaggedGram, max_lag: int, pc_alpha: float, max_parents: int) -> Pcmci:
    gram = series if isinstance(series, LaggedGram) else LaggedGram(series, 2 * max_lag)
    count = gram.count
    candidates = np.arange(count, (max_lag + 1) * count)
    # Ties, as between copies of a series, go to the first series and then to the first lag.
    by_series = candidates.reshape(max_lag, count).T.ravel()
    parents = [_select_parents(gram, target, by_series, pc_alpha, max_parents) for target in range(count)]

    # Each cause is conditioned on its own strongest parents, moved back by its lag.
    conditions = np.full((max_parents, max_lag, count), gram.nothing)
    for cause, found in enumerate(parents):
        strongest = found[:max_parents]
        conditions[: len(strongest), :, cause] = strongest[:, None] + count * np.arange(1, max_lag + 1)
    own = conditions.reshape(max_parents, len(candidates))
    tests = [gram.test(target, candidates, parents[target][:max_parents], own) for target in range(count)]
    values, freedom = (np.stack(part, axis=1).reshape(max_lag, count, count) for part in zip(*tests, strict=True))
    return Pcmci(parents, values, freedom)


def _select_parents(
    gram: LaggedGram, target: int, parents: np.ndarray, alpha: float, most_conditions: int
) -> np.ndarray:
    """PC1: test each candidate given the strongest others, with one condition more each round."""
    weakest = np.full(len(parents), np.inf)
    for size in range(most_conditions + 1):
        if len(parents) <= size:
            break
        values, freedom = gram.test(target, parents[size:], parents[:size])
        # A candidate that is itself a condition gives its place to the next strongest.
        values = np.concatenate([gram.among(target, parents[: size + 1])[:size], values])
        is_kept = np.abs(values) >= critical_value(alpha, freedom[-1])
        weakest = np.minimum(weakest, np.abs(values))[is_kept]
        order = np.argsort(-weakest, kind="stable")
        parents, weakest = parents[is_kept][order], weakest[order]
    return parents
