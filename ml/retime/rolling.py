"""Passes delay along the aircraft, on a schedule whose turns have changed. Each leg lies right after its inbound one."""

import numpy as np

from knockon.ml.compiling import compiled


@compiled()
def replay(ready: np.ndarray, is_turn: np.ndarray, added: np.ndarray) -> np.ndarray:
    """The inherited delay of flown legs whose turns get `added` minutes more.

    `ready` is what each did inherit or, below 0, its unused slack. It is NaN if unknown.
    """
    inherited, change = np.zeros(len(ready)), 0.0
    for leg in range(len(ready)):
        if is_turn[leg] and not np.isnan(ready[leg]):
            inherited[leg] = max(ready[leg] + change - added[leg], 0)
            change = inherited[leg] - max(ready[leg], 0)
        else:
            inherited[leg], change = ready[leg] if ready[leg] > 0 else 0.0, 0.0
    return inherited


@compiled()
def readiness(own: np.ndarray, passes_on: np.ndarray, slack: np.ndarray) -> np.ndarray:
    """Legs × draws, as `ready` is for a replay."""
    ready = np.full(own.shape, -np.inf, np.float32)
    for leg in range(1, len(own)):
        if passes_on[leg]:
            for draw in range(own.shape[1]):
                ready[leg, draw] = max(ready[leg - 1, draw], 0) + own[leg - 1, draw] - slack[leg]
    return ready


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
