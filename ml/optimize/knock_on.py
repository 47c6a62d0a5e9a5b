"""What a move costs its aircraft's later flights."""

import numpy as np
import polars as pl

from knockon.ml.retime.inheriting import as_scheduled

_DRAWS = 400


def knock_on_min(
    flights: pl.DataFrame, own_delays_min: np.ndarray, shift_min: int, random: np.random.Generator
) -> np.ndarray:
    """The minutes that each flight's aircraft can expect to inherit later on, if that flight alone leaves later."""
    if flights.is_empty():
        return np.zeros(0)
    # Each flight starts a line of legs, which ends where its aircraft's turns do.
    legs = flights.select(pl.concat_list(pl.lit(None, pl.Int64), "later_slacks_min").explode()).to_series()
    slack, length = legs.fill_null(0).to_numpy().astype(float), len(legs) // len(flights)
    own = random.choice(own_delays_min if len(own_delays_min) else [0], (len(legs), _DRAWS)).astype(np.float32)
    before, after = (
        as_scheduled(own, np.zeros_like(own), legs.is_not_null().to_numpy(), each).clip(0)
        for each in (slack, slack - shift_min * (np.arange(len(legs)) % length == 1))
    )
    return (after - before).mean(axis=1, dtype=float).reshape(-1, length).sum(axis=1)
