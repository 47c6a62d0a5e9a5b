"""A small neural network. It runs on numpy, so that a live forecast need not wait for torch to start."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from knockon.ml.forecast.conditions import Columns
from knockon.ml.parallel import in_parallel

_ROWS_AT_ONCE = 2048
_FARTHEST_DEVIATIONS = 8
Array = Any  # numpy's or torch's.


def forward(weights: Mapping[str, Array], inputs: Array, codes: Array, activate: Callable[[Array], Array]) -> Array:
    """`codes` are the carrier, the origin and the destination."""
    named = sum(weights[f"names_{place}"][codes[:, place]] @ weights[f"named_{place}"] for place in range(3))
    first = activate(inputs @ weights["first"] + named + weights["first_bias"])
    second = activate(first @ weights["second"] + weights["second_bias"])
    third = second + activate(second @ weights["third"] + weights["third_bias"])
    return third @ weights["last"] + weights["last_bias"]


def squeezed(values: np.ndarray) -> np.ndarray:
    """Hours of delay must not drown the minutes."""
    size = np.abs(values) / 8
    return np.copysign(np.log(size + np.sqrt(size * size + 1)), values)  # np.arcsinh is several times slower.


def batches(count: int) -> list[slice]:
    """Small enough to stay in the processor's cache."""
    return [slice(first, first + _ROWS_AT_ONCE) for first in range(0, count, _ROWS_AT_ONCE)]


@dataclass(frozen=True)
class Network:
    inputs: Sequence[str]
    weights: dict[str, np.ndarray]  # With the inputs' `centre` and `spread`.

    def scaled(self, columns: Columns, rows: slice | np.ndarray) -> np.ndarray:
        """An unknown value is the centre."""
        unknown = np.full(len(columns["lead"][rows]), np.nan, np.float32)
        values = np.stack(
            [columns[name][rows] if name in columns else unknown for name in self.inputs], dtype=np.float32
        )
        values = (squeezed(values.T) - self.weights["centre"]) / self.weights["spread"]
        values[np.isnan(values)] = 0
        return values.clip(-_FARTHEST_DEVIATIONS, _FARTHEST_DEVIATIONS, out=values)

    def __call__(self, columns: Columns, codes: np.ndarray) -> np.ndarray:
        def run(rows: slice) -> np.ndarray:
            return forward(self.weights, self.scaled(columns, rows), codes[rows], _silu)

        return np.concatenate(in_parallel(run, batches(len(codes))))


def _silu(values: np.ndarray) -> np.ndarray:
    half = values / 2
    return half + half * np.tanh(half)
