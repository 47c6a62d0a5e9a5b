"""What a forecast is told, beyond what has happened: a feed's estimates, holds and closures."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from knockon.ml.forecast.legs import NEVER, Cases
from knockon.ml.forecast.rolling import Change
from knockon.ml.results import FLIGHT_NAME, UnusableInput


class Closure(NamedTuple):
    airport: str
    first: int  # Minutes since 1970.
    end: int


def by_estimates(cases: Cases) -> Change | None:
    """Moves a flight's draws so that their median is the feed's estimate. None if there is none to follow.

    Feeds show the schedule until they know better. So before it has left, only a later estimate counts.
    """
    legs, leg, chains = cases.legs, cases.leg, cases.chains
    has_left = ~np.isnan(chains.left)

    def delay(estimate: np.ndarray, due: np.ndarray) -> np.ndarray:
        is_news = (
            (estimate < NEVER)
            & (due < NEVER)
            & (estimate >= cases.now)
            & np.where(has_left, estimate != due, estimate > due)
        )
        return np.where(is_news, estimate - due, np.nan).astype(np.float32)

    leaves = np.where(has_left, np.nan, delay(legs.estimated_out[leg], legs.due_out[leg]))
    arrives = delay(legs.estimated_in[leg], legs.due_in[leg])

    def change(rows: np.ndarray, departure: np.ndarray, arrival: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        later = np.fmax(leaves[rows] - np.median(departure, axis=1), 0)[:, None]
        gap = np.nan_to_num(arrives[rows] - np.median(arrival + later, axis=1))
        moved = arrival + later + np.where(has_left[rows], gap, gap.clip(0))[:, None]
        return departure + later, np.maximum(moved, (chains.now - chains.block)[rows, None])

    return None if np.isnan(leaves).all() and np.isnan(arrives).all() else change


def held_cases(cases: Cases, holds: Mapping[str, float]) -> dict[int, float]:
    """A name such as AA100 is that flight's next departure. AA100@ORD is its next from there."""
    rows = cases.legs.rows[cases.leg].with_row_index("case").filter(cases.is_asked & np.isnan(cases.chains.left))
    names = [pl.col("flight_id").cast(pl.String), FLIGHT_NAME, pl.concat_str(FLIGHT_NAME, pl.lit("@"), "origin")]
    found = {}
    for flight, minutes in holds.items():
        matches = rows.filter(pl.any_horizontal(name == flight for name in names)).sort("due_out_minute")
        if matches.is_empty():
            raise UnusableInput(f"No flight {flight} is waiting to leave within the forecast's 24 hours.")
        found[matches["case"][0]] = minutes
    return found


def by_what_if(cases: Cases, held: Mapping[int, float], closures: Sequence[Closure]) -> Change:
    legs, leg = cases.legs, cases.leg
    can_wait, least = np.isnan(cases.chains.left), np.full(len(cases), -np.inf, np.float32)
    least[list(held)] = list(held.values())
    queues = [
        [_Reopening(cases, closure, *end) for end in ((legs.origin, legs.due_out), (legs.dest, legs.due_in))]
        for closure in sorted(closures, key=lambda closure: closure.first)
    ]
    has_arrival = legs.has_arrival[leg]

    def change(rows: np.ndarray, departure: np.ndarray, arrival: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        waits = can_wait[rows, None]
        later = (least[rows, None] - departure).clip(0)
        for leaving, _ in queues:
            later += leaving.wait(rows, departure + later) * waits
        ground = later.copy()
        for _, arriving in queues:  # A flight that would find its destination closed waits at its origin if it can.
            later += arriving.wait(rows, arrival + later) * has_arrival[rows, None]
        return departure + np.where(waits, later, ground), arrival + later

    return change


class _Reopening:
    """When an airport opens, the flights that wait go in order, at the rate of its busiest scheduled hour."""

    def __init__(self, cases: Cases, closure: Closure, airport: np.ndarray, due: np.ndarray) -> None:
        is_there = airport == (
            cases.legs.airports.index(closure.airport) if closure.airport in cases.legs.airports else -1
        )
        planned = np.sort(due[is_there & (due < NEVER)]) - closure.first
        busiest = (np.searchsorted(planned, planned + 60) - np.arange(len(planned))).max(initial=1)
        self._planned = planned[planned >= 0]
        slots = closure.end - closure.first + 60 / busiest * np.arange(len(self._planned) + 1)
        # The queue is gone with the first flight that is due after its turn.
        self._slots = slots[: np.argmax(slots <= np.append(self._planned, NEVER)) + 1].astype(np.float32)
        self._is_there, self._due = is_there[cases.leg], (due[cases.leg] - closure.first).astype(np.float32)

    def wait(self, rows: np.ndarray, delay: np.ndarray) -> np.ndarray:
        waits, there = np.zeros_like(delay), self._is_there[rows]
        minute = self._due[rows[there], None] + delay[there]
        ahead = np.searchsorted(self._planned, minute).clip(max=len(self._slots) - 1)
        waits[there] = (self._slots[ahead] - minute).clip(0) * (minute >= 0)
        return waits
