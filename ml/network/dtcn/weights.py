"""The DTCN's parameters and how they are trained, as both the torch model and the fused kernels see them.

A channel's parameters are one row: attention, the pointwise merge weight, then each layer's taps and bias. Tap k of
layer l looks k × 2^l steps back.
"""

from dataclasses import dataclass

import numpy as np

ATTENTION, MERGE, FIRST_LAYER = 0, 1, 2
LEAK = 0.25
BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-8


@dataclass(frozen=True)
class Shape:
    layers: int
    kernel: int

    @property
    def width(self) -> int:
        return FIRST_LAYER + self.layers * (self.kernel + 1)

    @property
    def reach(self) -> int:
        """How many steps before the newest input the output can depend on."""
        return (self.kernel - 1) * (2**self.layers - 1)

    def looks_back(self) -> np.ndarray:
        """For each parameter, the steps that it looks back; 0 for those that are no tap."""
        taps = [np.append(np.arange(self.kernel) * 2**layer, 0) for layer in range(self.layers)]
        return np.concatenate([np.zeros(FIRST_LAYER), *taps])


@dataclass(frozen=True)
class Training:
    epochs: int
    learning_rate: float
    # One per parameter: the loss is the mean squared error plus the sum of penalty × (parameter - its centre)².
    penalties: np.ndarray

    @staticmethod
    def centres(start: np.ndarray) -> np.ndarray:
        """Taps are drawn back to where they started, and attention and the merge to 0."""
        centres = start.copy()
        centres[..., :FIRST_LAYER] = 0
        return centres
