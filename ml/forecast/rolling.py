"""Rolls each leg's own delays along its aircraft. Delays are arrays of cases × draws, in minutes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from knockon.ml.forecast.legs import NO_LEG, Chains

_CASES_AT_ONCE = 2000


@dataclass(frozen=True)
class Own:
    """What a leg would do by itself."""

    free: np.ndarray  # Its departure delay if the aircraft is there in good time.
    turn: np.ndarray  # Its time on the ground if the aircraft comes late.
    block: np.ndarray  # What it adds to its scheduled block time.


# From some cases with their departure and arrival delays, to other delays for them.
Change = Callable[[np.ndarray, np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


def roll(
    chains: Chains, own: Callable[[np.ndarray, int], Own], draws: int, change: Change | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Departure and arrival delays. `own` draws for some cases, which wait for the given number of legs."""
    departure, arrival = np.zeros((2, len(chains.parent), draws), np.float32)
    for depth, level in enumerate(chains.levels):
        for rows in np.split(level, range(_CASES_AT_ONCE, len(level), _CASES_AT_ONCE)):
            drawn, left, now = own(rows, depth), chains.left[rows, None], chains.now[rows, None]
            leaves = np.fmax(np.maximum(drawn.free, now), inbound_arrival(chains, arrival, rows) + drawn.turn)
            departure[rows] = leaves = np.where(np.isnan(left), leaves, left)
            arrival[rows] = np.maximum(leaves + drawn.block, now - chains.block[rows, None])
            if change:
                departure[rows], arrival[rows] = change(rows, departure[rows], arrival[rows])
    return departure, arrival


def inbound_arrival(chains: Chains, arrival: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
    """In minutes after these cases are due to leave; NaN without an inbound leg."""
    parent = chains.parent[rows]
    return np.where(parent[:, None] == NO_LEG, chains.landed[rows, None], arrival[parent] - chains.ground[rows, None])


def by_rule(chains: Chains) -> tuple[np.ndarray, np.ndarray]:
    """The baseline: every leg keeps its block time, and leaves as soon as it is due and its aircraft has turned."""

    def punctual(rows: np.ndarray, depth: int) -> Own:
        nothing = np.zeros((len(rows), 1), np.float32)
        return Own(nothing, chains.least_turn[rows, None], nothing)

    departure, arrival = roll(chains, punctual, 1)
    return departure[:, 0], arrival[:, 0]
