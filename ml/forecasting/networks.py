"""The neural forecasters. Each sums up the past in its own way, and shares the head that looks ahead."""

import torch
from torch import nn

from knockon.ml.forecasting.training import Dropout

# Lower ends, in minutes, of the classes of delay after the first.
CLASS_EDGES_MIN = (5.0, 15.0, 30.0, 60.0)
_FILTERS = 8


class _LastState(nn.Module):
    def __init__(self, cell: str, inputs: int, width: int) -> None:
        super().__init__()
        self.recurrent = (nn.GRU if cell == "gru" else nn.LSTM)(inputs, width, batch_first=True)

    def forward(self, steps: torch.Tensor) -> torch.Tensor:
        return self.recurrent(steps)[0][:, -1]


class _Convolution(nn.Module):
    """The taxi paper's: 3 × 3 kernels over time and inputs without padding, ReLU, and max pooling over the inputs."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Conv2d(1, _FILTERS, 3), nn.ReLU(), nn.MaxPool2d((1, 2)))
        self.outputs = _FILTERS * ((inputs - 2) // 2)

    def forward(self, steps: torch.Tensor) -> torch.Tensor:
        return self.layers(steps[:, None].contiguous(memory_format=torch.channels_last)).transpose(1, 2).flatten(2)


class _AlongTime(nn.Module):
    def __init__(self, steps: int, inputs: int, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv1d(inputs, width // 2, 3), nn.ReLU(), nn.Flatten(), nn.Linear(width // 2 * (steps - 2), width)
        )

    def forward(self, steps: torch.Tensor) -> torch.Tensor:
        return self.layers(steps.transpose(1, 2))


def _encoder(kind: str, steps: int, inputs: int, width: int) -> nn.Module:
    if kind == "feed_forward":
        return nn.Sequential(nn.Flatten(), nn.Linear(steps * inputs, width), nn.SiLU())
    if kind == "cnn":
        return _AlongTime(steps, inputs, width)
    if kind.startswith("cnn_"):
        convolution = _Convolution(inputs)
        return nn.Sequential(convolution, _LastState(kind.removeprefix("cnn_"), convolution.outputs, width))
    return _LastState(kind, inputs, width)


class Network(nn.Module):
    """For each horizon and measure: a change from the usual value, a slope for each demand, and odds for each class."""

    def __init__(self, kind: str, past: list[int], ahead: int, demands: int, measures: int, width: int) -> None:
        super().__init__()
        steps, inputs = past
        self.encoder = nn.Sequential(_encoder(kind, steps, inputs, width), Dropout(0.2))
        self.from_past, self.from_ahead = nn.Linear(width + inputs, 64), nn.Linear(ahead, 64)
        self.parts = (1, demands, len(CLASS_EDGES_MIN) + 1)
        self.head = nn.Sequential(nn.SiLU(), nn.Linear(64, 48), nn.SiLU(), nn.Linear(48, measures * sum(self.parts)))

    def forward(self, past: torch.Tensor, ahead: torch.Tensor, demand: torch.Tensor) -> tuple[torch.Tensor, ...]:
        context = self.from_past(torch.cat([self.encoder(past), past[:, -1]], dim=1))
        outputs = self.head(context[:, None] + self.from_ahead(ahead)).unflatten(2, (-1, sum(self.parts)))
        change, slopes, odds = outputs.split(self.parts, dim=3)
        # Left free, a model can learn that traffic lowers delay, and an optimiser would act on that.
        slopes = nn.functional.softplus(slopes - 2)
        return change[..., 0] + (slopes * demand[:, :, None]).sum(dim=3), slopes, odds
