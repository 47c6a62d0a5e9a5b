"""The two forms in which the networks give a distribution."""

from dataclasses import dataclass
from statistics import NormalDist
from types import ModuleType

import numpy as np

from knockon.ml.forecast.legs import LATE_MIN
from knockon.ml.forecast.network import Array

# A leg's own delays are quantiles at these normal scores, and straight lines between and beyond them.
SCORES = np.arange(-2.5, 3.1, 0.5, dtype=np.float32)
LEVELS = np.array([NormalDist().cdf(score) for score in SCORES.tolist()], np.float32)
_STEPS_MIN = np.array(
    [[0, 3, 2, 2, 2, 2, 3, 6, 12, 20, 35, 50]] * 2 + [[0, 5, 5, 5, 5, 5, 5, 7, 9, 12, 16, 22]], np.float32
)
_MIDDLE = SCORES.tolist().index(0)

# The final forecast is the chance of each of these bins, in minutes from the draws' median.
EDGES_MIN = (4 * np.sinh(np.linspace(-5, 6.25, 46))).astype(np.float32)
BINS = len(EDGES_MIN) - 1
LATE_EDGE_MIN = LATE_MIN - 0.5  # Times are whole minutes.


def own_quantiles(outputs: Array, library: ModuleType) -> Array:
    """Cases × (free, turn, block) × scores, before each one's least value is added."""
    outputs = outputs.reshape(-1, 3, len(SCORES))
    steps = library.asarray(_STEPS_MIN, device=outputs.device) * library.logaddexp(outputs, library.zeros_like(outputs))
    rising = library.cumsum(steps, -1)
    return 10 * outputs[..., :1] + rising - rising[..., _MIDDLE : _MIDDLE + 1]


def at_scores(quantiles: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """`scores` has a row for each case, or one for all."""
    place = (scores - SCORES[0]) / (SCORES[1] - SCORES[0])
    below = place.clip(0, len(SCORES) - 2).astype(np.int8)
    if scores.ndim == 1:
        low, high = quantiles[:, below], quantiles[:, below + 1]
    else:
        flat = below + len(SCORES) * np.arange(len(quantiles))[:, None]
        low, high = quantiles.take(flat), quantiles.take(flat + 1)
    return low + (place - below.astype(np.float32)) * (high - low)


def score_of(quantiles: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The normal score at which each case has its value."""
    passed = (values[:, None] - quantiles[:, :-1]) / np.maximum(np.diff(quantiles), 1e-3)
    return SCORES[0] + (SCORES[1] - SCORES[0]) * passed.clip(0, 1).sum(axis=1)


def bin_place(minutes: np.ndarray) -> np.ndarray:
    """The number of the bin, and the share of it that lies below."""
    return np.interp(minutes, EDGES_MIN, np.arange(BINS + 1)).clip(0, BINS - 1e-3).astype(np.float32)


@dataclass(frozen=True)
class Delays:
    """A distribution of delay for each case."""

    anchor: np.ndarray
    below: np.ndarray  # The chance of being under each edge.
    least: np.ndarray  # What the clock allows.
    exact: np.ndarray  # NaN unless it has happened.

    @classmethod
    def of(cls, outputs: np.ndarray, anchor: np.ndarray, least: np.ndarray, exact: np.ndarray) -> Delays:
        totals = np.pad(
            np.exp(outputs - outputs.max(axis=1, keepdims=True)).cumsum(axis=1, dtype=float), ((0, 0), (1, 0))
        )
        return cls(anchor, totals / totals[:, -1:], least, exact)

    def chance_of_at_least(self, minutes: float) -> np.ndarray:
        place, rows = bin_place(minutes - 0.5 - self.anchor), np.arange(len(self.anchor))
        low, high = self.below[rows, place.astype(int)], self.below[rows, place.astype(int) + 1]
        chance = np.where(self.least >= minutes, 1, 1 - low - place % 1 * (high - low))
        return np.where(np.isnan(self.exact), chance.clip(0, 1), self.exact >= minutes)

    def quantiles(self, levels: np.ndarray) -> np.ndarray:
        apart = 2 * np.arange(len(self.anchor))[:, None]  # So that one interpolation serves all cases.
        found = np.interp(apart + levels, (apart + self.below).ravel(), np.tile(EDGES_MIN, len(apart)))
        found = np.maximum(found + self.anchor[:, None], self.least[:, None])
        return np.where(np.isnan(self.exact[:, None]), found, self.exact[:, None]).astype(np.float32)
