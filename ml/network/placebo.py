"""Moves each series by its own number of whole days, which leaves no real link, and counts what a method still finds."""

from dataclasses import replace

import numpy as np
import polars as pl

from knockon.ml.network.series import Series


def make_placebo(series: Series, lookback_steps: int, seed: int) -> Series:
    """Only pairs that are moved out of the method's reach are tested. A bad day often has a bad day after it, so that
    takes two days at least."""
    shifts = np.random.default_rng(seed).permutation(np.arange(series.count) * series.days // series.count)
    gap = (shifts[None, :] - shifts[:, None]) % series.days
    is_apart = (gap >= 2) & (gap <= series.days - 2) & (gap * series.day > lookback_steps)
    return replace(series.shifted(shifts), ignored_pairs=~is_apart)


def placebo_count(placebo: Series, edges: pl.DataFrame) -> float | None:
    """The edges among the tested pairs, scaled to all pairs."""
    tested = placebo.tested_pairs()
    pairs = placebo.count * (placebo.count - 1)
    return float(tested[edges["cause"], edges["effect"]].sum() * pairs / tested.sum()) if tested.any() else None
