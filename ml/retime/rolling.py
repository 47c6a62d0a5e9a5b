"""Passes delay along the aircraft, on a schedule whose turns have changed.

Each leg lies right after its inbound one. `ready` is legs × draws: the delay that a leg inherits or, below 0, the slack that it
leaves unused. It is -inf where a leg cannot inherit.
"""

import numpy as np

from knockon.ml.compiling import compiled


@compiled()
def as_scheduled(own: np.ndarray, made_up: np.ndarray, passes_on: np.ndarray, slack: np.ndarray) -> np.ndarray:
    """`ready` for drawn delays."""
    ready = np.full(own.shape, -np.inf, np.float32)
    for leg in range(len(own)):
        for draw in range(own.shape[1] if passes_on[leg] else 0):
            late = max(ready[leg - 1, draw], 0) + own[leg - 1, draw] - slack[leg]
            ready[leg, draw] = late - min(made_up[leg, draw], max(late, 0))
    return ready


@compiled()
def replay(ready: np.ndarray, added: np.ndarray) -> np.ndarray:
    """`ready` once each leg's turn has `added` minutes more. Every leg keeps its own delay."""
    replayed, change = np.empty_like(ready), np.zeros(ready.shape[1], np.float32)
    for leg in range(len(ready)):
        for draw in range(ready.shape[1]):
            replayed[leg, draw] = ready[leg, draw] + change[draw] - added[leg]
            change[draw] = max(replayed[leg, draw], 0) - max(ready[leg, draw], 0)
    return replayed


@compiled()
def costs_of_changes(ready: np.ndarray, legs: np.ndarray, changes: np.ndarray) -> np.ndarray:
    """For each of these legs' row of changes: how its aircraft's inherited minutes move if that one turn gets so much more."""
    costs = np.zeros(changes.shape)
    for row in range(len(legs)):
        for draw in range(ready.shape[1]):
            for column in range(changes.shape[1]):
                later, change = legs[row], -changes[row, column]
                while later < len(ready):
                    before = ready[later, draw]
                    change = max(before + change, 0) - max(before, 0)
                    if change == 0:
                        break
                    costs[row, column] += change
                    later += 1
        for column in range(changes.shape[1]):  # An expression over arrays takes a second to compile.
            costs[row, column] /= ready.shape[1]
    return costs
