"""Partial correlations between lagged series, all from one Gram matrix instead of two regressions each."""

import numpy as np
from scipy.special import stdtr, stdtrit

# A variable with less of its variance left than this is explained by the conditions, and adds nothing to them.
_EXPLAINED = 1e-10


class LaggedGram:
    """Correlations of every series at lags 0 to `depth`, over the steps that have all those lags.

    The variable for series i at lag τ has the index τ × count + i. One more, `nothing`, is zero throughout and pads
    condition sets to one length.
    """

    def __init__(self, values: np.ndarray, depth: int) -> None:
        steps, self.count = values.shape
        self.samples = steps - depth
        self.nothing = (depth + 1) * self.count
        values = values - values.mean(axis=0)
        self.matrix = np.zeros((self.nothing + 1, self.nothing + 1))
        blocks = [slice(lag * self.count, (lag + 1) * self.count) for lag in range(depth + 1)]
        means = [values[depth - lag : steps - lag].mean(axis=0) for lag in range(depth + 1)]
        for gap in range(depth + 1):
            product = values[depth:].T @ values[depth - gap : steps - gap]
            for lag in range(depth + 1 - gap):
                if lag:  # The matrix is block-Toeplitz but for one step that enters and one that leaves.
                    product += np.outer(values[depth - lag], values[depth - lag - gap])
                    product -= np.outer(values[steps - lag], values[steps - lag - gap])
                centred = product - self.samples * np.outer(means[lag], means[lag + gap])
                self.matrix[blocks[lag], blocks[lag + gap]] = centred
                self.matrix[blocks[lag + gap], blocks[lag]] = centred.T
        variance = self.matrix.diagonal()
        scale = np.divide(1, np.sqrt(np.abs(variance)), out=np.zeros_like(variance), where=variance > 0)
        self.matrix *= scale
        self.matrix *= scale[:, None]

    def test(
        self, target: int, causes: np.ndarray, shared: np.ndarray, own: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Partial correlation of each cause with the target, and its degrees of freedom.

        Every test is given the `shared` conditions except the cause itself, and those in its column of `own`.
        """
        own = np.empty((0, len(causes)), dtype=int) if own is None else own
        values, dimensions = self._given(target, causes, shared, own)
        if len(inside := np.flatnonzero((causes[:, None] == shared).any(axis=1))):
            rest = np.where(shared[:, None] == causes[inside], self.nothing, shared[:, None])
            values[inside], dimensions[inside] = self._given(
                target, causes[inside], shared[:0], np.concatenate([rest, own[:, inside]])
            )
        return values, np.maximum(self.samples - 2 - dimensions, 1)

    def among(self, target: int, causes: np.ndarray) -> np.ndarray:
        """Partial correlation of each of a few causes with the target, given all the others."""
        variables = np.append(causes, target)
        precision = np.linalg.inv(self.matrix[np.ix_(variables, variables)] + 1e-14 * np.eye(len(variables)))
        return -precision[-1, :-1] / np.sqrt(np.abs(precision[-1, -1] * precision.diagonal()[:-1]))

    def _given(self, target: int, causes: np.ndarray, shared: np.ndarray, own: np.ndarray) -> tuple[np.ndarray, ...]:
        # Each variable's coordinates in an orthonormal basis of the shared conditions, built one at a time.
        basis = np.zeros((len(shared), len(self.matrix)))
        for row, condition in enumerate(shared):
            remainder = self.matrix[condition] - basis[:row, condition] @ basis[:row]
            if remainder[condition] > _EXPLAINED:
                basis[row] = remainder / np.sqrt(remainder[condition])
        variance = self.matrix.diagonal() - np.einsum("kv,kv->v", basis, basis)
        with_target = self.matrix[target] - basis[:, target] @ basis
        variables = [*own, causes]
        coordinates = [basis[:, variable] for variable in variables]
        size = len(variables)
        # The upper triangle of each test's covariances, with the target last.
        left = {(size, size): np.full(len(causes), variance[target])}
        for a, variable in enumerate(variables):
            left[a, a], left[a, size] = variance[variable], with_target[variable]
            for b in range(a + 1, size):
                left[a, b] = self.matrix[variable, variables[b]] - np.einsum("kv,kv->v", coordinates[a], coordinates[b])
        for pivot in range(size - 1):
            inverse = np.divide(1, left[pivot, pivot], out=np.zeros(len(causes)), where=left[pivot, pivot] > _EXPLAINED)
            for a in range(pivot + 1, size + 1):
                for b in range(a, size + 1):
                    left[a, b] = left[a, b] - left[pivot, a] * inverse * left[pivot, b]
        cause_left, target_left = left[size - 1, size - 1], left[size, size]
        is_defined = (cause_left > _EXPLAINED) & (target_left > _EXPLAINED)
        values = np.divide(
            left[size - 1, size], np.sqrt(np.abs(cause_left * target_left)), out=np.zeros(len(causes)), where=is_defined
        )
        is_new = (own != self.nothing) & ~(own == shared[:, None, None]).any(axis=0)
        for row in range(1, len(own)):
            is_new[row] &= (own[:row] != own[row]).all(axis=0)
        return np.clip(values, -1, 1), len(shared) + is_new.sum(axis=0)


def two_sided_p(values: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    return 2 * stdtr(freedom, -np.abs(values) * np.sqrt(freedom / np.maximum(1 - values**2, 1e-300)))


def critical_value(alpha: float, freedom: int) -> float:
    """The least partial correlation whose two-sided p-value is at most alpha."""
    statistic = -stdtrit(freedom, alpha / 2)
    return statistic / np.sqrt(freedom + statistic**2)
