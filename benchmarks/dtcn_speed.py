"""An epoch of the fused DTCN at the paper's size, beside one plain `nn.Conv1d` model a target."""

import resource
import time

import numpy as np
import torch
from measuring import print_table
from torch import nn

from knockon.ml.network.dtcn.training import train_targets
from knockon.ml.network.dtcn.weights import LEAK, Shape, Training

SERIES, STEPS, SHAPE = 219, 1464, Shape(6, 6)


class PlainDtcn(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attention = nn.Parameter(torch.ones(SERIES, 1))
        self.layers = nn.ModuleList(
            nn.Conv1d(SERIES, SERIES, SHAPE.kernel, padding=(SHAPE.kernel - 1) * 2**n, dilation=2**n, groups=SERIES)
            for n in range(SHAPE.layers)
        )
        self.merge = nn.Conv1d(SERIES, 1, 1)

    def forward(self, series: torch.Tensor) -> torch.Tensor:
        hidden = self.attention * series
        for layer in self.layers:
            hidden = hidden + layer(hidden)[..., :STEPS]
            hidden = hidden if layer is self.layers[-1] else nn.functional.leaky_relu(hidden, LEAK)
        return self.merge(hidden)


def plain_seconds(inputs: np.ndarray, epochs: int = 40) -> float:
    model, series = PlainDtcn(), torch.tensor(inputs)[None]
    optimiser = torch.optim.Adam(model.parameters(), 0.01)
    for epoch in range(-5, epochs):
        if epoch == 0:
            start = time.perf_counter()
        optimiser.zero_grad()
        nn.functional.mse_loss(model(series), series[:, :1]).backward()
        optimiser.step()
    return (time.perf_counter() - start) / epochs


def fused_seconds(inputs: np.ndarray, epochs: int) -> float:
    weights = np.random.default_rng(1).normal(0, 0.1, (SERIES, SERIES, SHAPE.width)).astype(np.float32)
    start = time.perf_counter()
    train_targets(weights, inputs, inputs, np.ones_like(inputs), SHAPE, Training(epochs, 0.01, np.zeros(SHAPE.width)))
    return (time.perf_counter() - start) / epochs / SERIES


if __name__ == "__main__":
    inputs = np.random.default_rng(0).standard_normal((SERIES, STEPS)).astype(np.float32)
    fused_seconds(inputs, 1)
    fused = fused_seconds(inputs, 50)
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    plain = plain_seconds(inputs)
    print_table(
        ("Plain torch, per target and epoch", "Fused", "Ratio", "Peak memory"),
        [(f"{plain * 1e3:.1f} ms", f"{fused * 1e3:.2f} ms", f"{plain / fused:.0f}×", f"{memory:.1f} GB")],
    )
