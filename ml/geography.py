"""Distances and flight times between airports."""

import numpy as np

_EARTH_RADIUS_MI = 3958.8


def distances_mi(latitude: np.ndarray, longitude: np.ndarray) -> np.ndarray:
    """Great-circle miles between every two places."""
    phi, lam = np.radians(latitude), np.radians(longitude)
    points = np.column_stack([np.cos(phi) * np.cos(lam), np.cos(phi) * np.sin(lam), np.sin(phi)])
    return _EARTH_RADIUS_MI * np.arccos(np.clip(points @ points.T, -1, 1))


def block_time_min(distance_mi: np.ndarray) -> np.ndarray:
    """Gate to gate for a jet: 40 minutes to taxi, climb and descend, and 8 miles a minute."""
    return 40 + distance_mi / 8
