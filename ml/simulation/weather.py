"""Simulated regional weather: storms a few hundred miles across that grow and fade over hours."""

import numpy as np
from scipy.signal import lfilter

_WAVES = 120
_STORM_SIZE_DEGREES = 3.5
_STORM_LEVEL = 1.3  # The field is standard normal, so a place is in a storm for a tenth of its hours.


def persistent_noise(shape: tuple[int, int], memory: float, random: np.random.Generator) -> np.ndarray:
    """Standard normal series along the first axis, each correlated by `memory` with its last value."""
    shocks = random.standard_normal(shape) * np.sqrt(1 - memory**2)
    shocks[0] = random.standard_normal(shape[1])
    return lfilter([1], [1, -memory], shocks, axis=0)


def storminess(latitude: np.ndarray, longitude: np.ndarray, hours: int, random: np.random.Generator) -> np.ndarray:
    """Hours × places: 0 in fair weather, and about 1 in a bad storm."""
    directions = random.standard_normal((_WAVES, 2)) / _STORM_SIZE_DEGREES
    phases = directions @ np.stack([latitude, longitude * 0.78])
    waves = np.concatenate([np.cos(phases), np.sin(phases)]) / np.sqrt(_WAVES)
    return np.maximum(persistent_noise((hours, 2 * _WAVES), 0.9, random) @ waves - _STORM_LEVEL, 0)
