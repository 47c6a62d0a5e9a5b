"""Which flight started the delay that another expects to inherit."""

import numpy as np
import polars as pl

from knockon.ml.forecast.draws import Draws
from knockon.ml.forecast.legs import NEVER, NO_LEG, Cases
from knockon.ml.results import FLIGHT_NAME

_LEAST_MIN = 1


def reasons(cases: Cases, draws: Draws, turns: pl.DataFrame) -> pl.DataFrame:
    """A row for each case. `turns` has the `inherited_delay_min` of flights that have arrived.

    The root is the last earlier leg whose late arrival is mostly its own doing.
    """
    legs, issue = cases.legs, cases.issue
    known = legs.rows.select("flight_id").join(turns, "flight_id", "left", maintain_order="left")
    inherited = known["inherited_delay_min"].fill_null(0).to_numpy().astype(np.float32)
    inherited[cases.leg] = draws.inherited
    lateness = np.where(legs.gate_in < NEVER, legs.gate_in - legs.due_in, 0).astype(np.float32)
    lateness[cases.leg] = draws.arrival.clip(0).mean(axis=1)
    root = np.where(inherited[cases.leg] >= _LEAST_MIN, cases.inbound, NO_LEG)
    while True:
        earlier = legs.inbound(root, issue)
        passed_on = (root != NO_LEG) & (earlier != NO_LEG) & (inherited[root] > np.maximum(lateness[root] / 2, 0))
        if not passed_on.any():
            break
        root = np.where(passed_on, earlier, root)

    def named(leg: np.ndarray, role: str) -> pl.DataFrame:
        rows = legs.rows.select(pl.all().gather(pl.Series(leg).replace(NO_LEG, None)))
        words = pl.concat_str(FLIGHT_NAME, pl.lit(" "), "origin", pl.lit("-"), "dest")
        return rows.select(pl.col("flight_id").alias(f"{role}_flight_id"), words.alias(f"{role}_flight"))

    minutes = np.where(legs.has_tail[cases.leg], inherited[cases.leg], np.nan)
    columns = named(cases.inbound, "inbound").hstack(named(root, "root"))
    return columns.with_columns(pl.Series("inherited_delay_min", minutes, nan_to_null=True))
