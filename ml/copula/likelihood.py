"""The chance of a flight's pair of delay bins, from its linear indices, with its slope in each of them.

A margin has five indices: location, log scale and three threshold shifts. The first and last thresholds are fixed, which
gives the scale its unit; the shifts divide the span between them, so thresholds stay in order for every flight.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import expit

from knockon.ml.copula.families import FAMILIES, INDEPENDENT

THRESHOLDS_MIN = np.array([5.0, 10, 15, 30, 60])
BINS = len(THRESHOLDS_MIN) + 1
FIRST_LATE_BIN = 3
MARGIN_INDICES = ("location", "scale", "shift_10", "shift_15", "shift_30")
WIDTH = len(MARGIN_INDICES)
# A cell's chance is a difference of four numbers near 1. Below this it is rounding, so no flight counts as rarer.
_RAREST = 1e-12
_GAPS, _SPAN = np.diff(THRESHOLDS_MIN)[:, None], THRESHOLDS_MIN[-1] - THRESHOLDS_MIN[0]


def bins_of(delay_min: np.ndarray) -> np.ndarray:
    """A bin includes its lower end, so 15 minutes is late, as it is for BTS."""
    return np.searchsorted(THRESHOLDS_MIN, delay_min, side="right").astype(np.int8)


def indices_of(chances: np.ndarray) -> np.ndarray:
    """The five indices that give a margin these chances of its bins, which are bins × flights."""
    chances = np.maximum(chances.astype(float), 1e-6)
    z = np.log(np.cumsum(chances, axis=0)[:-1] / np.cumsum(chances[::-1], axis=0)[-2::-1])
    scale, gaps = _SPAN / (z[-1] - z[0]), np.log(np.diff(z, axis=0) / _GAPS)
    return np.vstack([THRESHOLDS_MIN[0] - z[0] * scale, np.log(scale), gaps[:-1] - gaps[-1]])


class Margin:
    """A grouped ordered logit: the chance of a delay below each end of a flight's bin."""

    def __init__(self, indices: np.ndarray, bins: np.ndarray) -> None:
        location, log_scale, shifts = indices[0], indices[1], indices[2:]
        self._gaps = np.empty((len(_GAPS), len(bins)))
        self._gaps[:-1], self._gaps[-1] = _GAPS[:-1] * np.exp(np.clip(shifts, -30, 30)), _GAPS[-1]
        self._gaps /= self._gaps.sum(axis=0)
        self._inverse_scale = np.exp(-np.clip(log_scale, -10, 10))
        self._ends = np.stack([bins - 1, bins])
        self._share = sum(gap * (self._ends > index) for index, gap in enumerate(self._gaps))
        self._z = (THRESHOLDS_MIN[0] + _SPAN * self._share - location) * self._inverse_scale
        self.below = expit(self._z)
        self.below[0] *= bins > 0
        np.maximum(self.below[1], bins == BINS - 1, out=self.below[1])

    def slopes(self, by_below: np.ndarray) -> np.ndarray:
        """From the slopes of something in `below` to its slopes in the five indices."""
        by_z = by_below * self.below * (1 - self.below)
        by_threshold = by_z * self._inverse_scale
        result = np.empty((WIDTH, by_z.shape[1]))
        result[0], result[1] = -by_threshold.sum(axis=0), -(by_z * self._z).sum(axis=0)
        common = (by_threshold * self._share).sum(axis=0)
        for index, gap in enumerate(self._gaps[:-1]):
            result[2 + index] = _SPAN * gap * ((by_threshold * (self._ends > index)).sum(axis=0) - common)
        return result


@dataclass(frozen=True)
class Likelihood:
    """Indices are each margin's five, the dependence's unless independent, and one for each random parameter: its
    standard deviation times its term."""

    family: str
    margins: int = 2
    random_margins: tuple[tuple[int, ...], ...] = ()  # For each random index, the margins whose location it moves.

    def log_chance(
        self, indices: np.ndarray, bins: np.ndarray, draws: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        chance, slopes = self.chance(indices, bins, draws)
        chance = np.maximum(chance, 0) + _RAREST
        return np.log(chance), slopes / chance

    def chance(self, indices: np.ndarray, bins: np.ndarray, draws: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """`bins` is margins × flights, and `draws` is draws × random indices × flights of standard normals."""
        if draws is None:
            return self._given_parameters(indices, bins)
        fixed = len(indices) - len(self.random_margins)
        chance, slopes = np.zeros(indices.shape[1]), np.zeros_like(indices)
        for draw in draws:
            drawn, drawn_slopes = self._given_parameters(self._moved(indices, draw), bins)
            chance += drawn
            slopes[:fixed] += drawn_slopes
            for index, margins in enumerate(self.random_margins):
                slopes[fixed + index] += draw[index] * sum(drawn_slopes[WIDTH * margin] for margin in margins)
        return chance / len(draws), slopes / len(draws)

    def cells(self, indices: np.ndarray, draws: np.ndarray | None) -> np.ndarray:
        """Departure bins × arrival bins × flights."""
        if draws is not None:
            return np.mean([self.cells(self._moved(indices, draw), None) for draw in draws], axis=0)
        below = [
            [Margin(own, np.full(indices.shape[1], bin_)).below[1] for bin_ in range(BINS)]
            for own in np.split(indices[: 2 * WIDTH], 2)
        ]
        return self.joined(indices, np.array(below))

    def joined(self, indices: np.ndarray, below: np.ndarray) -> np.ndarray:
        """The cells of margins × bins × flights of cumulative chances: the copula's differences over all thresholds."""
        surface = np.zeros((BINS + 1, BINS + 1, indices.shape[1]))
        family = FAMILIES.get(self.family)
        theta = family.link(indices[2 * WIDTH])[0] if family else indices[0]
        for (i, u), (j, v) in product(*(enumerate(own, 1) for own in below)):
            surface[i, j] = family.surface(u, v, theta)[0] if family else u * v
        return np.maximum(np.diff(np.diff(surface, axis=0), axis=1), 0)

    def _moved(self, indices: np.ndarray, draw: np.ndarray) -> np.ndarray:
        fixed = len(indices) - len(self.random_margins)
        moved = indices[:fixed].copy()
        for index, margins in enumerate(self.random_margins):
            moved[[WIDTH * margin for margin in margins]] += indices[fixed + index] * draw[index]
        return moved

    def _given_parameters(self, indices: np.ndarray, bins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        margins = [Margin(indices[WIDTH * k : WIDTH * (k + 1)], bins[k]) for k in range(self.margins)]
        signs = np.array([[-1.0], [1.0]])
        if self.family == INDEPENDENT:
            chances = [margin.below[1] - margin.below[0] for margin in margins]
            others = chances[::-1] if len(margins) == 2 else [np.ones(1)]
            slopes = [margin.slopes(signs * other) for margin, other in zip(margins, others, strict=True)]
            return chances[0] * others[0], np.concatenate(slopes)
        family, (departure, arrival) = FAMILIES[self.family], margins
        theta, theta_slope = family.link(indices[2 * WIDTH])
        chance, by_theta = np.zeros_like(theta), np.zeros_like(theta)
        by_u, by_v = np.zeros_like(departure.below), np.zeros_like(arrival.below)
        for i, j in ((0, 0), (0, 1), (1, 0), (1, 1)):
            corner = family.surface(departure.below[i], arrival.below[j], theta)
            for total, part in zip((chance, by_u[i], by_v[j], by_theta), corner, strict=True):
                (np.add if i == j else np.subtract)(total, part, out=total)
        return chance, np.concatenate([departure.slopes(by_u), arrival.slopes(by_v), [by_theta * theta_slope]])
