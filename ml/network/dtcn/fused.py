"""The DTCN on a CPU. One channel's layers fit in the cache, so each is taken forward, backward and through Adam at once.

Within an epoch a channel therefore sees the others' latest outputs, which are at most one step of Adam behind.
"""

import numpy as np
from numba import uint64

from knockon.ml.compiling import compiled
from knockon.ml.network.dtcn.weights import (
    ATTENTION,
    BETA_1,
    BETA_2,
    EPSILON,
    FIRST_LAYER,
    LEAK,
    MERGE,
    Shape,
    Training,
)

_OPTIONS = {"fastmath": True, "error_model": "numpy"}
_LEAK = np.float32(LEAK)
_ONE = np.float32(1)

# `taps` is a tuple with one item a tap: its length is part of its type, so the loops over it unroll.
# Indices are unsigned, as numba's check for negative ones would keep the loops over time from being vectorised.


@compiled(**_OPTIONS)
def _rounded(steps: int) -> int:
    """A few steps past the end change nothing before it, and spare each loop its slow scalar tail."""
    return (steps + 31) // 32 * 32


@compiled(**_OPTIONS)
def _layer(
    source: np.ndarray,
    result: np.ndarray,
    weights: np.ndarray,
    taps: tuple[int, ...],
    dilation: int,
    margin: int,
    steps: int,
    leak: np.float32,
) -> None:
    kernel = len(taps)
    own = weights[0] + _ONE
    bias = weights[kernel]
    for step in range(uint64(margin), uint64(margin + _rounded(steps))):
        value = bias + own * source[step]
        for tap in range(1, kernel):
            value += weights[tap] * source[step - uint64(tap * dilation)]
        result[step] = max(value, leak * value)


@compiled(**_OPTIONS)
def _layer_backward(
    source: np.ndarray,
    later: np.ndarray,
    earlier: np.ndarray,
    weights: np.ndarray,
    gradient: np.ndarray,
    taps: tuple[int, ...],
    dilation: int,
    margin: int,
    steps: int,
    leak: np.float32,
) -> None:
    """From the gradient before this layer's activation to that before the previous one's, and to its own weights."""
    kernel = len(taps)
    own = weights[0] + _ONE
    bias = sum0 = sum1 = sum2 = sum3 = sum4 = sum5 = sum6 = sum7 = np.float32(0)
    for step in range(uint64(margin), uint64(margin + _rounded(steps))):
        value, now = source[step], later[step]
        bias += now
        sum0 += value * now
        passed = own * now
        for tap in range(1, kernel):
            then = later[step + uint64(tap * dilation)]
            passed += weights[tap] * then
            # Sums in an array would stay in memory; these stay in registers.
            sum1 += value * then if tap == 1 else np.float32(0)
            sum2 += value * then if tap == 2 else np.float32(0)
            sum3 += value * then if tap == 3 else np.float32(0)
            sum4 += value * then if tap == 4 else np.float32(0)
            sum5 += value * then if tap == 5 else np.float32(0)
            sum6 += value * then if tap == 6 else np.float32(0)
            sum7 += value * then if tap == 7 else np.float32(0)
        earlier[step] = passed if value > 0 else leak * passed
    sums = (sum0, sum1, sum2, sum3, sum4, sum5, sum6, sum7)
    for tap in range(kernel):
        gradient[tap] = sums[tap]
    gradient[kernel] = bias


@compiled(**_OPTIONS)
def _forward(weights: np.ndarray, series: np.ndarray, hidden: np.ndarray, taps: tuple[int, ...], margin: int) -> None:
    layers, size, steps = len(hidden) - 1, len(taps) + 1, len(series)
    first, attention = hidden[0, margin:], weights[ATTENTION]
    for step in range(uint64(steps)):
        first[step] = attention * series[step]
    for layer in range(layers):
        leak = _LEAK if layer < layers - 1 else _ONE
        _layer(
            hidden[layer],
            hidden[layer + 1],
            weights[FIRST_LAYER + layer * size :],
            taps,
            1 << layer,
            margin,
            steps,
            leak,
        )


@compiled(**_OPTIONS)
def _contributions(
    weights: np.ndarray, inputs: np.ndarray, layers: int, taps: tuple[int, ...], margin: int
) -> np.ndarray:
    hidden = np.zeros((layers + 1, margin + _rounded(inputs.shape[1])), np.float32)
    result = np.empty(inputs.shape, np.float32)
    for channel in range(len(inputs)):
        _forward(weights[channel], inputs[channel], hidden, taps, margin)
        for step in range(uint64(inputs.shape[1])):
            result[channel, step] = weights[channel, MERGE] * hidden[layers, uint64(margin) + step]
    return result


@compiled(**_OPTIONS)
def _epoch(
    weights: np.ndarray,
    inputs: np.ndarray,
    parts: np.ndarray,
    errors: np.ndarray,
    shares: np.ndarray,
    gradients: np.ndarray,
    layers: int,
    taps: tuple[int, ...],
    margin: int,
) -> None:
    """Bring each channel's part of the prediction up to date, and find its gradient."""
    steps, size = inputs.shape[1], len(taps) + 1
    hidden = np.zeros((layers + 1, 2 * margin + _rounded(steps)), np.float32)
    flowing = np.zeros((2, 2 * margin + _rounded(steps)), np.float32)
    output = hidden[layers, margin:]
    for channel in range(len(inputs)):
        own, gradient, series, part = weights[channel], gradients[channel], inputs[channel], parts[channel]
        _forward(own, series, hidden, taps, margin)
        merge, mean, total = own[MERGE], np.float32(0), np.float32(0)
        for step in range(uint64(steps)):
            value = merge * output[step]
            error = errors[step] + value - part[step]
            errors[step], part[step] = error, value
            mean += shares[step] * error
        top = flowing[layers % 2, margin:]
        for step in range(uint64(steps)):
            slope = np.float32(2) * shares[step] * (errors[step] - mean)
            total += slope * output[step]
            top[step] = slope * merge
        gradient[MERGE] = total
        for layer in range(layers - 1, -1, -1):
            start = FIRST_LAYER + layer * size
            later, earlier, leak = flowing[(layer + 1) % 2], flowing[layer % 2], _LEAK if layer else _ONE
            _layer_backward(
                hidden[layer], later, earlier, own[start:], gradient[start:], taps, 1 << layer, margin, steps, leak
            )
        bottom, total = flowing[0, margin:], np.float32(0)
        for step in range(uint64(steps)):
            total += bottom[step] * series[step]
        gradient[ATTENTION] = total


@compiled(**_OPTIONS)
def _adam(
    weights: np.ndarray,
    gradients: np.ndarray,
    means: np.ndarray,
    squares: np.ndarray,
    penalties: np.ndarray,
    centres: np.ndarray,
    rate: float,
    step: int,
) -> None:
    size, unbias = np.float32(rate / (1 - BETA_1**step)), np.float32(1 / (1 - BETA_2**step))
    for channel in range(len(weights)):
        own, mean, square = weights[channel], means[channel], squares[channel]
        for index in range(uint64(len(own))):
            gradient = gradients[channel, index] + np.float32(2) * penalties[index] * (
                own[index] - centres[channel, index]
            )
            mean[index] += np.float32(1 - BETA_1) * (gradient - mean[index])
            square[index] += np.float32(1 - BETA_2) * (gradient * gradient - square[index])
            own[index] -= size * mean[index] / (np.sqrt(square[index] * unbias) + np.float32(EPSILON))


def _layout(shape: Shape) -> tuple[int, tuple[int, ...], int]:
    widest = (shape.kernel - 1) * 2 ** (shape.layers - 1)
    return shape.layers, (0,) * shape.kernel, -(-widest // 16) * 16


def contributions(weights: np.ndarray, inputs: np.ndarray, shape: Shape) -> np.ndarray:
    """Each channel's part of one target's prediction, as channels × steps."""
    return _contributions(weights, inputs, *_layout(shape))


class Trainer:
    """Trains one target's weights in place."""

    def __init__(
        self, weights: np.ndarray, inputs: np.ndarray, target: np.ndarray, counts: np.ndarray, shape: Shape
    ) -> None:
        self._weights, self._inputs, self._layout = weights, inputs, _layout(shape)
        self._parts = contributions(weights, inputs, shape)
        self._errors = (self._parts.sum(axis=0) - target).astype(np.float32)
        self._shares = (counts / counts.sum()).astype(np.float32)

    def gradients(self) -> np.ndarray:
        result = np.empty_like(self._weights)
        _epoch(self._weights, self._inputs, self._parts, self._errors, self._shares, result, *self._layout)
        return result

    def train(self, training: Training) -> None:
        means, squares = np.zeros_like(self._weights), np.zeros_like(self._weights)
        penalties, centres = training.penalties.astype(np.float32), training.centres(self._weights)
        for epoch in range(1, training.epochs + 1):
            _adam(self._weights, self.gradients(), means, squares, penalties, centres, training.learning_rate, epoch)
