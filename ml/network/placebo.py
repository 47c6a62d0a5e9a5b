"""Moves each series by its own number of whole days, which leaves no real link, and counts what a method still finds."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from knockon.ml.network.series import Series


@dataclass(frozen=True)
class Placebo:
    series: Series
    is_apart: np.ndarray  # Cause × effect: moved further apart than the method looks back.

    def count(self, edges: pl.DataFrame) -> float | None:
        """The edges among the pairs that are apart, scaled to all pairs."""
        if not self.is_apart.any():
            return None
        pairs = self.series.count * (self.series.count - 1)
        return self.is_apart[edges["cause"], edges["effect"]].sum() * pairs / self.is_apart.sum()


def make_placebo(series: Series, lookback_steps: int, random: np.random.Generator) -> Placebo:
    shifts = random.permutation(np.arange(series.count) * series.days // series.count)
    # Moving the effect later than the cause only lengthens a link's lag, which must take it out of the method's reach.
    gap = (shifts[None, :] - shifts[:, None]) % series.days * series.day
    return Placebo(series.shifted(shifts), (gap > lookback_steps) & (gap < len(series.values) - series.day // 2))
