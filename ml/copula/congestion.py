"""How an airport's earlier delays move with its weather.

The explaining fit reads those delays, and they carry most of the weather's effect. Held fixed, they would make a storm
look harmless.
"""

import numpy as np
import polars as pl

from knockon.ml.copula.settings import WEATHER

_EARLIER_DELAY = {"origin": "origin_gate_departure_delay_min", "dest": "dest_gate_arrival_delay_min"}


def earlier_delays(history: pl.DataFrame, values: dict[str, float]) -> dict[str, pl.Expr]:
    """Each end's earlier delay in the weather that `values` sets, by least squares within the airports of `history`."""
    changes = {}
    for end, delay in _EARLIER_DELAY.items():
        weather = [name for measure in WEATHER if (name := f"{end}_{measure}") in values and name in history.columns]
        if not weather or delay in values or delay not in history.columns:
            continue
        known = history.select(end, delay, *weather).drop_nulls()
        if known.is_empty():
            continue
        columns = pl.col(delay, *weather).cast(pl.Float64)
        centred = known.select(columns - columns.mean().over(end)).to_numpy()
        slopes = np.linalg.lstsq(centred[:, 1:], centred[:, 0], rcond=None)[0]
        shift = pl.sum_horizontal(
            float(slope) * (values[name] - pl.col(name)) for name, slope in zip(weather, slopes, strict=True)
        )
        seen = known[delay].to_numpy()
        changes[delay] = (pl.col(delay) + shift).clip(float(seen.min()), float(seen.max())).cast(pl.Float32)
    return changes
