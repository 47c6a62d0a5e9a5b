"""Measures of forecast error."""

import numpy as np


def errors(predicted: np.ndarray, actual: np.ndarray) -> dict[str, float]:
    misses = np.asarray(predicted, dtype=float) - actual
    return {"mae_min": float(np.abs(misses).mean()), "rmse_min": float(np.sqrt((misses**2).mean()))}
