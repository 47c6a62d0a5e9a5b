"""What a forecast is told, beyond what has happened: a feed's estimates, holds and closures."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from knockon.ml.forecast.draws import DRAWS, Draws
from knockon.ml.forecast.legs import NEVER, Cases
from knockon.ml.forecast.rolling import Change
from knockon.ml.results import FLIGHT_NAME, UnusableInput

_ROUNDS = 4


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


def what_if(cases: Cases, draws: Draws, held: Mapping[int, float], closures: Sequence[Closure]) -> Draws:
    """A flight's place in a queue depends on its earlier legs, which may have queued too. A few rounds settle that."""
    can_wait, least = np.isnan(cases.chains.left), np.full(len(cases), -np.inf, np.float32)
    least[list(held)] = list(held.values())
    closures = sorted(closures, key=lambda closure: closure.first)
    leaving, arriving = ([_Queue(cases, closure, end) for closure in closures] for end in ("origin", "dest"))

    def change(rows: np.ndarray, departure: np.ndarray, arrival: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        later = (least[rows, None] - departure).clip(0)
        for queue in leaving:
            later += queue.wait(rows, departure + later)
        for queue in arriving:
            later += queue.wait(rows, arrival + later)
        # A flight that would find its destination closed waits at its origin, unless it has left.
        return departure + later * can_wait[rows, None], arrival + later

    for _ in range(_ROUNDS if closures else 0):
        draws.changed(change)
        for queue in (*leaving, *arriving):
            queue.give_slots(draws.is_cancelled)
    return draws.changed(change)


class _Queue:
    """When an airport opens, the flights that wait go in order, at the rate of its busiest scheduled hour."""

    def __init__(self, cases: Cases, closure: Closure, end: str) -> None:
        legs = cases.legs
        due = legs.due_out if end == "origin" else legs.due_in
        is_there = (legs.rows[end] == closure.airport).to_numpy() & (due < NEVER)
        planned = np.sort(due[is_there])
        self._gap_min = 60 / (np.searchsorted(planned, planned + 60) - np.arange(len(planned))).max(initial=1)
        self._cases = np.flatnonzero(is_there[cases.leg] & (np.isnan(cases.chains.left) | (end == "dest")))
        # All times are minutes after it closes.
        self._due, self._opens = due[cases.leg[self._cases], None] - closure.first, closure.end - closure.first
        self._ready, self._slots = np.zeros((len(self._cases), DRAWS)), np.full((len(self._cases), DRAWS), -np.inf)

    def wait(self, rows: np.ndarray, delay: np.ndarray) -> np.ndarray:
        """Notes when these cases would be ready, and gives their wait for the slots of the last round."""
        there, waits = np.isin(rows, self._cases), np.zeros_like(delay)
        own = np.searchsorted(self._cases, rows[there])
        self._ready[own] = ready = self._due[own] + delay[there]
        waits[there] = (np.maximum(self._slots[own], self._opens) - ready).clip(0) * (ready >= 0)
        return waits

    def give_slots(self, is_cancelled: np.ndarray) -> None:
        ready = np.where((self._ready < 0) | is_cancelled[self._cases], np.inf, self._ready)
        order = ready.argsort(axis=0)
        slots = self._opens + self._gap_min * np.arange(len(order))[:, None]
        # The queue is gone with the first flight that is ready after its turn.
        is_queued = np.logical_and.accumulate(np.take_along_axis(ready, order, axis=0) <= slots)
        np.put_along_axis(self._slots, order, np.where(is_queued, slots, -np.inf), axis=0)
