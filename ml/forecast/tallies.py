"""Sums of what happened in a window before each of many instants."""

from collections.abc import Sequence

import numpy as np

_MINUTE_BITS = 30


class Tally:
    """Events, each with a key, the minute at which it happened, and whole-numbered measures.

    Sums of whole numbers do not depend on what else is loaded, so a backtest and a live forecast get the same ones.
    """

    def __init__(self, key: np.ndarray, minute: np.ndarray, measures: Sequence[np.ndarray] = ()) -> None:
        places = (key << _MINUTE_BITS) + minute
        order = np.argsort(places)
        self._places = places[order]
        self._totals = np.zeros((len(order) + 1, 1 + len(measures)), np.int64)
        self._totals[:, 0] = np.arange(len(order) + 1)
        for column, measure in enumerate(measures, 1):
            np.cumsum(measure[order], out=self._totals[1:, column])

    def between(self, key: np.ndarray, starts: Sequence[np.ndarray], end: np.ndarray) -> list[np.ndarray]:
        """For each start: the count and the sums, as columns, of the key's events from then until just before `end`."""
        places = key << _MINUTE_BITS
        order = np.argsort(places + end)  # Searching in order is several times as fast.

        def before(minute: np.ndarray) -> np.ndarray:
            found = np.empty(len(order), np.intp)
            found[order] = np.searchsorted(self._places, (places + minute)[order])
            return self._totals.take(found, axis=0)

        total = before(end)
        return [total - before(np.minimum(start, end)) for start in starts]
