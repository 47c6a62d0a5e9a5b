"""Hidden drivers that many series share, and twins: pairs that are tied to each other alone."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components

from knockon.ml.network.series import lagged

_MOST_DRIVERS = 8
# However strong a driver of three series or more, it leaves two alike a partial correlation under 0.5.
_TWIN_CORRELATION = 0.55
_TWIN_SHARE = 0.85  # Of a component's weight, in its two largest series.
_LEAST_OWN_SHARE = 0.01
_ROUNDS = 40


@dataclass(frozen=True)
class Drivers:
    """Series × drivers of `loadings` weigh the series into an estimate of each driver."""

    loadings: np.ndarray
    families: np.ndarray  # Twins have the same number.
    shocks: np.ndarray  # Steps × series: what the past does not explain of each series.
    levels: np.ndarray  # Steps × drivers, from what the series' parents do not explain.

    @property
    def count(self) -> int:
        return self.loadings.shape[1]


def find_drivers(shocks: np.ndarray, levels: np.ndarray) -> Drivers:
    """Factor analysis, with as many factors as stand clear of what independent series would give (Marchenko-Pastur).

    Principal components would not do: beside one driver that moves everything, the next is too small to show.
    """
    steps, count = shocks.shape
    spread = np.where(shocks.std(axis=0) > 1e-6, shocks.std(axis=0), np.inf)
    correlation = (shocks / spread).T @ (shocks / spread) / steps
    np.fill_diagonal(correlation, 1)
    precision = np.linalg.inv(correlation + 1e-6 * np.eye(count))
    are_twins = np.abs(precision) / np.sqrt(np.outer(precision.diagonal(), precision.diagonal())) > _TWIN_CORRELATION
    are_twins &= steps > 4 * count  # With fewer steps, partial correlations are noise.
    while True:
        families = connected_components(are_twins)[1]
        kept = np.sort(np.unique(families, return_index=True)[1])
        weights, pair = _factors(correlation[np.ix_(kept, kept)], steps)
        if pair is None:
            break
        are_twins[tuple(kept[pair])] = True
    loadings = np.zeros((count, weights.shape[1]))
    loadings[kept] = weights / spread[kept, None]
    return Drivers(loadings, families, shocks, levels @ loadings)


def _factors(correlation: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray | None]:
    """The weights of each factor's estimate or, if the next factor would be only two series, those two."""
    count = len(correlation)
    own, edge = np.ones(count), 1.05 * (1 + np.sqrt(count / steps)) ** 2
    for found in range(min(_MOST_DRIVERS, count // 3) + 1):
        for _ in range(_ROUNDS if found and count <= 200 else 4 if found else 1):
            sizes, directions = np.linalg.eigh(correlation / np.sqrt(np.outer(own, own)))
            sizes, directions = sizes[::-1], directions[:, ::-1]
            weights = directions[:, :found] / np.sqrt(own)[:, None]
            own = np.maximum(1 - own * (directions[:, :found] ** 2 @ (sizes[:found] - 1).clip(0)), _LEAST_OWN_SHARE)
        if sizes[found] <= edge:
            break
        if np.sort(directions[:, found] ** 2)[-2:].sum() > _TWIN_SHARE and count > 3:
            return weights, np.argsort(directions[:, found] ** 2)[-2:]
    return weights, None


def due_to_twins(
    values: np.ndarray, drivers: Drivers, slopes: dict[tuple[int, int], float], cause: np.ndarray, effect: np.ndarray
) -> np.ndarray:
    """Which of these links twins explain. `slopes` has the effects of each series' parents, taken together."""
    is_due = np.zeros(len(cause), bool)
    for row in np.flatnonzero(np.bincount(drivers.families)[drivers.families[cause]] > 1):
        one, target = cause[row], effect[row]
        twins = set(np.flatnonzero(drivers.families == drivers.families[one])) - {one}
        if target in twins:
            is_due[row] = not _adds_to_its_present(values[:, one], values[:, target])
        else:
            # A real cause leaves its twin nothing to explain. If both help, each is a rough measure of something hidden.
            is_due[row] = any(
                abs(slopes.get((int(twin), target), 0)) > abs(slopes.get((one, target), 0)) / 3 for twin in twins
            )
    return is_due


def _adds_to_its_present(cause: np.ndarray, effect: np.ndarray) -> bool:
    """A series that only mirrors another is predicted by that one's past, until its present is given."""
    design = np.array([lagged(cause, lag) for lag in range(7)] + [lagged(effect, lag) for lag in (1, 2)])
    inverse = np.linalg.pinv(design @ design.T)
    slopes = inverse @ design @ effect
    return bool((slopes / np.sqrt(inverse.diagonal() * np.var(effect - slopes @ design) + 1e-12))[1:7].max() > 5)
