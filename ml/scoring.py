"""Measures of forecast error."""

import numpy as np


def errors(predicted: np.ndarray, actual: np.ndarray) -> dict[str, float]:
    misses = np.asarray(predicted, dtype=float) - actual
    return {"mae_min": float(np.abs(misses).mean()), "rmse_min": float(np.sqrt((misses**2).mean()))}


def log_loss(chance: np.ndarray, happened: np.ndarray) -> float:
    return float(-np.log(np.maximum(np.where(happened, chance, 1 - chance), 1e-12)).mean())


def calibration_gap(chance: np.ndarray, happened: np.ndarray) -> float:
    """The largest difference between the chance given and the share seen, in ten equal groups by chance."""
    deciles = np.array_split(np.argsort(chance, kind="stable"), min(10, len(chance)))
    return max(abs(float(chance[rows].mean() - happened[rows].mean())) for rows in deciles)
