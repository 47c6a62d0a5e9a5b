"""The delays that a schedule is tried on: drawn from earlier days, or as they were flown."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from knockon.ml.forecast.legs import LATE_MIN
from knockon.ml.retime.inheriting import as_scheduled
from knockon.ml.retime.rolling import replay
from knockon.ml.retime.schedule import Legs

Pools = tuple[list[str], ...]  # From the narrowest to the widest.

_TRUSTED_POOL = 20  # A pool of this size gives half of a flight's draws, and the wider ones the rest.
_MOST_OWN_MIN = 300  # Past this, the aircraft's later flights are given to another or cancelled.
_ROUTE = ["origin", "dest"]
_OWN = "own_arrival_min"
_TURN_POOLS: Pools = (["origin", "dest"], ["origin"], [])
_FLIGHT_POOLS: Pools = (
    [*_ROUTE, "flight_number"],
    [*_ROUTE, "hours"],
    _ROUTE,
    ["origin", "hours"],
    ["hours"],
    [],
)
_TRAITS = {
    "hours": pl.col("scheduled_departure_local").dt.hour() // 4,
    "block": (pl.col("scheduled_arrival_utc") - pl.col("scheduled_departure_utc")).dt.total_minutes(),
    "everything": pl.lit(0),
}


@dataclass(frozen=True)
class Days:
    """Legs × draws of what happens on the schedule as it stands. The record of flown days is one such draw."""

    legs: Legs
    own: np.ndarray  # Arrival delay less inherited delay.
    ready: np.ndarray
    is_counted: np.ndarray  # Towards the share of arrivals on time.

    @classmethod
    def drawn(cls, legs: Legs, history: pl.DataFrame, draws: int, random: np.random.Generator) -> Days:
        own = _like(legs.rows, history, _OWN, _FLIGHT_POOLS, draws, random).clip(None, _MOST_OWN_MIN)
        made_up = _like(legs.rows, history, "made_up_min", _TURN_POOLS, draws, random)
        return cls(legs, own, as_scheduled(own, made_up, legs.passes_on, legs.slack), legs.is_asked)

    @classmethod
    def flown(cls, legs: Legs) -> Days:
        own, ready = (legs.rows[name].to_numpy().astype(np.float32)[:, None] for name in (_OWN, "aircraft_ready_min"))
        ready[~legs.is_turn[:, None] | np.isnan(ready)] = -np.inf
        # As BTS counts, a cancelled or diverted flight is not on time.
        is_known = ~np.isnan(own[:, 0]) | legs.rows["status"].is_in(["cancelled", "diverted"]).to_numpy()
        return cls(legs, own, ready, legs.is_asked & is_known)

    def outcome(self, added: np.ndarray) -> tuple[float, float]:
        """The period's inherited minutes and its share of arrivals on time, if each turn gets so many minutes more."""
        inherited = replay(self.ready, added.astype(float)).clip(0)
        total = inherited[self.legs.is_asked].sum(dtype=float) / inherited.shape[1]
        return total, (self.own + inherited < LATE_MIN)[self.is_counted].mean()


def _like(
    legs: pl.DataFrame, history: pl.DataFrame, column: str, pools: Pools, draws: int, random: np.random.Generator
) -> np.ndarray:
    """Legs × draws of a column, from the earlier flights that are most like each leg."""
    history, legs = history.drop_nulls(column).with_columns(**_TRAITS), legs.with_columns(**_TRAITS)
    if history.is_empty():
        return np.zeros((len(legs), draws), np.float32)
    # One draw from each stratum, so that a few show the tail as well as many would.
    shares = (np.arange(draws) + random.random((len(legs), 1))) / draws
    values, below = np.zeros(shares.shape, np.float32), np.zeros(len(legs))
    for pool in pools:
        keys = ["everything", *pool]
        ordered = history.sort(*keys, column).with_row_index("start")
        extents = ordered.group_by(keys).agg(pl.col("start").min(), size=pl.len(), usual_block=pl.col("block").mean())
        found = legs.select(*keys, "block").join(extents, keys, "left", maintain_order="left")
        # A route takes as long as it did, whatever time the schedule now allows it.
        cut = (pl.col("usual_block") - pl.col("block")) * ("dest" in pool and column == _OWN)
        start, size, cut_min = found.select("start", "size", cut).fill_null(0).to_numpy().T
        above = below + (1 - below) * size / (size + _TRUSTED_POOL) if pool else np.ones(len(legs))
        leg, draw = np.nonzero((shares >= below[:, None]) & (shares < above[:, None]))
        places = start[leg] + size[leg] * (shares[leg, draw] - below[leg]) / (above - below)[leg]
        values[leg, draw] = ordered[column].to_numpy()[places.astype(np.int64)] + cut_min[leg]
        below = above
    return random.permuted(values, axis=1)
