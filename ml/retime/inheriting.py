"""Passes drawn delays along the aircraft, as they are scheduled."""

import numpy as np


def as_scheduled(own: np.ndarray, made_up: np.ndarray, passes_on: np.ndarray, slack: np.ndarray) -> np.ndarray:
    """Legs × draws: the delay that a leg inherits or, below 0, the slack that it leaves unused.

    Each leg lies right after its inbound one. It is -inf where a leg cannot inherit.
    """
    ready, inherits = np.full(own.shape, -np.inf, np.float32), np.append(passes_on, False)
    legs = np.flatnonzero(~passes_on)
    while len(legs := legs[inherits[legs + 1]] + 1):  # Every aircraft's next leg at once.
        late = np.maximum(ready[legs - 1], 0) + own[legs - 1] - slack[legs, None]
        ready[legs] = late - np.minimum(made_up[legs], np.maximum(late, 0))
    return ready
