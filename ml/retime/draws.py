"""Draws each flight's own delay from earlier days."""

import numpy as np
import polars as pl

_TRUSTED_POOL = 20  # A pool of this size gives half of a flight's draws, and the wider ones the rest.
_MOST_OWN_MIN = 300  # Past this, the aircraft's later flights are given to another or cancelled.
_ROUTE = ["origin", "dest"]
# From the narrowest to the widest.
_POOLS: tuple[list[str], ...] = (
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


def own_delays(history: pl.DataFrame, legs: pl.DataFrame, draws: int, random: np.random.Generator) -> np.ndarray:
    """Legs × draws of `own_arrival_min`, from the earlier flights that are most like each leg."""
    history, legs = history.drop_nulls("own_arrival_min").with_columns(**_TRAITS), legs.with_columns(**_TRAITS)
    # One draw from each stratum, so that a few show the tail as well as many would.
    shares = (np.arange(draws) + random.random((len(legs), 1))) / draws
    own, below = np.zeros(shares.shape, np.float32), np.zeros(len(legs))
    for pool in _POOLS:
        keys = ["everything", *pool]
        ordered = history.sort(*keys, "own_arrival_min").with_row_index("start")
        pools = ordered.group_by(keys).agg(pl.col("start").min(), size=pl.len(), usual_block=pl.col("block").mean())
        found = legs.select(*keys, "block").join(pools, keys, "left", maintain_order="left")
        # A route takes as long as it did, whatever time the schedule now allows it.
        cut = (pl.col("usual_block") - pl.col("block")) * ("dest" in pool)
        start, size, cut_min = found.select("start", "size", cut).fill_null(0).to_numpy().T
        above = below + (1 - below) * size / (size + _TRUSTED_POOL) if pool else np.ones(len(legs))
        leg, draw = np.nonzero((shares >= below[:, None]) & (shares < above[:, None]))
        places = start[leg] + size[leg] * (shares[leg, draw] - below[leg]) / (above - below)[leg]
        own[leg, draw] = ordered["own_arrival_min"].to_numpy()[places.astype(np.int64)] + cut_min[leg]
        below = above
    return random.permuted(own.clip(None, _MOST_OWN_MIN), axis=1)
