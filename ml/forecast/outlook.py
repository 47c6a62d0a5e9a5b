"""Every airport's coming hours, from the flights' draws."""

import numpy as np
import polars as pl

from knockon.ml.forecast.distributions import LATE_EDGE_MIN
from knockon.ml.forecast.draws import DRAWS, Draws
from knockon.ml.forecast.legs import NEVER, Cases
from knockon.ml.forecast.table import as_instant

HORIZON_MIN = 24 * 60
BUSY_DEPARTURES = 5


def outlook(cases: Cases, draws: Draws, start: int) -> pl.DataFrame:
    """For 24 hours, from the one that has `start`. Flights that have left count too."""
    legs, issue = cases.legs, cases.issue[0]
    case = np.full(len(legs.origin), -1)
    case[cases.leg] = np.arange(len(cases))
    ends = {
        "departure": (legs.origin, legs.due_out, legs.gate_out, draws.departure),
        "arrival": (legs.dest, legs.due_in, legs.gate_in, draws.arrival),
    }
    tables = []
    for event, (airport, due, actual, drawn) in ends.items():
        flights = np.flatnonzero((due >= start // 60 * 60) & (due < start // 60 * 60 + HORIZON_MIN))
        slot = (airport[flights] << 32) + due[flights] // 60
        flights, slot = flights[order := np.argsort(slot, kind="stable")], slot[order]
        slots, firsts, counts = np.unique(slot, return_index=True, return_counts=True)
        is_open, has_happened = case[flights, None] >= 0, actual[flights, None] < issue
        is_cancelled = np.where(is_open, draws.is_cancelled[case[flights]], legs.cancelled[flights, None] < issue)
        flies = (is_open | has_happened) & ~is_cancelled
        known = (actual - due)[flights, None].astype(np.float32)
        delay = np.where(is_open, drawn[case[flights]], known).clip(0) * flies

        def total(values: np.ndarray, firsts: np.ndarray = firsts) -> np.ndarray:
            return (
                np.add.reduceat(values, firsts, dtype=np.float32) if len(firsts) else np.zeros((0, DRAWS), np.float32)
            )

        flown = total(flies)
        with np.errstate(invalid="ignore"):
            means = np.sort(total(delay) / flown, axis=1)  # Draws in which none flies go last.
            last = np.maximum((flown > 0).sum(axis=1, keepdims=True) - 1, 0)
            lower, middle, upper = np.take_along_axis(means, np.rint(last * [0.1, 0.5, 0.9]).astype(int), axis=1).T
            figures = {"predicted_min": middle, "lower_min": lower, "upper_min": upper}
            figures["mean_min"] = total(delay).sum(axis=1) / flown.sum(axis=1)
        figures = {("arrival_" if event == "arrival" else "") + name: values for name, values in figures.items()}
        figures[f"late_{event}s"] = total(delay >= LATE_EDGE_MIN).mean(axis=1)
        figures[f"cancelled_{event}s"] = total(is_cancelled).mean(axis=1)
        tables.append(pl.DataFrame({"slot": slots, f"{event}s": counts, **figures}, nan_to_null=True))
    rows = tables[0].join(tables[1], "slot", "full", coalesce=True).sort("slot")
    return rows.select(
        pl.exclude("slot"),
        airport=pl.Series(legs.airports).gather(rows["slot"] // (1 << 32)),
        slot_start_utc=as_instant(pl.col("slot") % (1 << 32) * 60),
        issued_at_utc=as_instant(pl.lit(int(issue))),
    ).with_columns(pl.col("^.*(departures|arrivals)$").fill_null(0))


def covered_hours(cases: Cases, hours: pl.DataFrame) -> pl.Series:
    """Of an outlook that was made of a finished record: whether each busy hour's mean delay fell in its interval."""
    legs = cases.legs
    flown = legs.rows.filter((legs.gate_out < NEVER) & (legs.cancelled == NEVER))
    actual = flown.group_by(airport="origin", slot_start_utc=as_instant(pl.col("due_out_minute") // 60 * 60)).agg(
        actual=(pl.col("gate_out_minute") - pl.col("due_out_minute")).clip(0).mean()
    )
    busy = hours.filter(pl.col("departures") >= BUSY_DEPARTURES).join(actual, ["airport", "slot_start_utc"])
    return busy.select(pl.col("actual").is_between("lower_min", "upper_min")).to_series()
