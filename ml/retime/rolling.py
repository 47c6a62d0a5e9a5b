"""Passes delay along the aircraft, on a schedule whose turns have changed. `ready` is as `as_scheduled` gives it."""

import numpy as np

from knockon.ml.compiling import compiled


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
    for row, leg in enumerate(legs):
        for draw in range(ready.shape[1]):
            for column, added in enumerate(changes[row]):
                later, change = leg, -added
                while later < len(ready):
                    before = ready[later, draw]
                    change = max(before + change, 0) - max(before, 0)
                    if change == 0:
                        break
                    costs[row, column] += change
                    later += 1
    return costs / ready.shape[1]
