"""The DTCN in torch: its definition, and the path that trains many targets at once on a GPU."""

import numpy as np
import torch
from torch.nn import functional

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

_VALUES_AT_ONCE = 40_000_000


def contributions(weights: torch.Tensor, inputs: torch.Tensor, shape: Shape) -> torch.Tensor:
    """Each channel's part of each target's prediction, as targets × channels × steps.

    `weights` is targets × channels × parameters and `inputs` is channels × steps, for all targets or for each.
    Attention scales a channel; dilated
    causal convolutions, depthwise and with residuals, filter it; the pointwise merge weighs it.
    """
    targets, channels, _ = weights.shape
    hidden = (weights[..., ATTENTION, None] * inputs).reshape(1, targets * channels, -1)
    layers = weights[..., FIRST_LAYER:].reshape(targets * channels, shape.layers, shape.kernel + 1)
    for layer in range(shape.layers):
        taps, bias, dilation = layers[:, layer, None, :-1].flip(-1), layers[:, layer, -1], 2**layer
        past = functional.pad(hidden, ((shape.kernel - 1) * dilation, 0))
        hidden = hidden + functional.conv1d(past, taps, bias, dilation=dilation, groups=targets * channels)
        if layer < shape.layers - 1:
            hidden = functional.leaky_relu(hidden, LEAK)
    return weights[..., MERGE, None] * hidden.reshape(targets, channels, -1)


def losses(
    weights: torch.Tensor, inputs: torch.Tensor, targets: torch.Tensor, counts: torch.Tensor, shape: Shape
) -> torch.Tensor:
    """Each target's mean squared error. `counts` weighs the steps; the merge's bias is the best one, the mean error."""
    errors = contributions(weights, inputs, shape).sum(dim=1) - targets
    shares = counts / counts.sum(dim=1, keepdim=True)
    return (shares * (errors - (shares * errors).sum(dim=1, keepdim=True)) ** 2).sum(dim=1)


def train(
    weights: np.ndarray,
    inputs: np.ndarray,
    targets: np.ndarray,
    counts: np.ndarray,
    shape: Shape,
    training: Training,
    device: str,
) -> np.ndarray:
    """Train every target with Adam, as many at once as fit, and return the new weights."""

    def on_device(array: np.ndarray) -> torch.Tensor:
        return torch.tensor(array, dtype=torch.float32, device=device)

    trained, penalties = [], on_device(training.penalties)
    inputs = np.broadcast_to(inputs, (len(targets), *inputs.shape[-2:]))
    group = max(1, _VALUES_AT_ONCE // inputs[0].size)
    for first in range(0, len(targets), group):
        own, series, wanted, shares = (
            on_device(array[first : first + group]) for array in (weights, inputs, targets, counts)
        )
        centres = on_device(training.centres(weights[first : first + group]))
        optimiser = torch.optim.Adam([own.requires_grad_()], training.learning_rate, (BETA_1, BETA_2), EPSILON)
        for _ in range(training.epochs):
            optimiser.zero_grad()
            (losses(own, series, wanted, shares, shape).sum() + (penalties * (own - centres) ** 2).sum()).backward()
            optimiser.step()
        trained.append(own.detach().cpu().numpy())
    return np.concatenate(trained)
