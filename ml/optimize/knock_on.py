"""What a move costs its aircraft's later flights."""

import numpy as np
import polars as pl

from knockon.ml.retime.rolling import as_scheduled, costs_of_changes

_DRAWS = 400


def knock_on_min(
    flights: pl.DataFrame, own_delays_min: np.ndarray, shift_min: int, random: np.random.Generator
) -> np.ndarray:
    """The minutes that each flight's aircraft can expect to inherit later on, if that flight alone leaves later."""
    if flights.is_empty():
        return np.zeros(0)
    # Each flight starts a line of legs, which ends where its aircraft's turns do.
    legs = flights.select(pl.concat_list(pl.lit(None, pl.Int64), "later_slacks_min").explode()).to_series()
    slack, starts = legs.fill_null(0).to_numpy().astype(float), np.arange(0, len(legs), len(legs) // len(flights))
    own = random.choice(own_delays_min if len(own_delays_min) else [0], (len(legs), _DRAWS)).astype(np.float32)
    ready = as_scheduled(own, np.zeros_like(own), legs.is_not_null().to_numpy().copy(), slack)
    return costs_of_changes(ready, starts + 1, np.full((len(flights), 1), -shift_min))[:, 0]
