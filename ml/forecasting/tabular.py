"""A neural network for a table of numbers and names, one row a flight."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
import torch
from torch import nn
from torch.nn import functional

from knockon.ml.forecasting.training import Tensors, drawing, train

_WIDTH, _EMBEDDING = 128, 8
_MOST_EPOCHS, _MANY_ROWS = 12, 500_000
_HIDDEN_SHARE = 0.1  # Of the names in training, so that an unseen one is scored like an average one.
_BATCH = 50_000


@dataclass(frozen=True)
class Columns:
    numbers: dict[str, list[float]]  # Each one's mean and standard deviation.
    names: dict[str, list[str]]

    @classmethod
    def of(cls, rows: pl.DataFrame, columns: list[str]) -> Columns:
        found = cls({}, {})
        for column in rows.select(columns).gather_every(len(rows) // 200_000 + 1):
            if column.dtype in (pl.String, pl.Categorical):
                found.names[column.name] = sorted(column.drop_nulls().unique())
            elif (values := column.drop_nulls().to_numpy().astype(float)).size and values.std():
                found.numbers[column.name] = [float(values.mean()), float(values.std())]
        return found

    def encoded(self, rows: pl.DataFrame) -> list[np.ndarray]:
        """Scaled numbers, with NaN if unknown, and the names' places in their lists, from 1, with 0 if unseen."""
        scaled = [
            ((pl.col(name) - mean) / spread).clip(-30, 30).cast(pl.Float32)
            for name, (mean, spread) in self.numbers.items()
        ]
        places = [
            pl.col(name).replace_strict(levels, range(1, len(levels) + 1), default=0, return_dtype=pl.Int16)
            for name, levels in self.names.items()
        ]
        numbers = np.empty((len(rows), len(scaled)), np.float16)
        for start in range(0, len(rows), _BATCH):
            numbers[start : start + _BATCH] = rows.slice(start, _BATCH).select(scaled).to_numpy()
        return [numbers, rows.select(places).to_numpy(order="c", writable=True)]


class TableNetwork(nn.Module):
    def __init__(self, columns: Columns, outputs: int) -> None:
        super().__init__()
        self.columns, sizes = columns, torch.tensor([len(levels) + 1 for levels in columns.names.values()])
        self.starts = nn.Buffer(sizes.cumsum(0) - sizes)
        self.names = nn.Embedding(int(sizes.sum()), _EMBEDDING)
        nn.init.normal_(self.names.weight, std=0.1)
        self.first = nn.Linear(3 * len(columns.numbers) + len(sizes) * _EMBEDDING, _WIDTH)
        self.second, self.last = nn.Linear(_WIDTH, _WIDTH), nn.Linear(_WIDTH, outputs)

    def forward(self, numbers: torch.Tensor, names: torch.Tensor) -> torch.Tensor:
        numbers = numbers.float()
        if self.training:
            names = names * (torch.rand(names.shape, generator=drawing()) > _HIDDEN_SHARE).to(names.device)
        known, embedded = numbers.nan_to_num(), self.names(names + self.starts).flatten(1)
        # The first view of a number tames its tail, and the second tells its common values apart.
        inputs = [known / (1 + known.abs() / 4), (2 * known).tanh(), numbers.isnan().float(), embedded]
        hidden = functional.silu(self.first(torch.cat(inputs, dim=1)))
        return self.last(hidden + functional.silu(self.second(hidden)))

    @torch.no_grad()
    def outputs(self, rows: pl.DataFrame) -> torch.Tensor:
        batches = zip(*(torch.from_numpy(part).split(_BATCH // 10) for part in self.columns.encoded(rows)), strict=True)
        return torch.cat([self(*batch) for batch in batches])

    def stored(self) -> dict[str, Any]:
        return {"columns": vars(self.columns), "weights": self.state_dict()}

    @classmethod
    def restored(cls, stored: dict[str, Any]) -> TableNetwork:
        with torch.random.fork_rng(devices=[]):  # A new network draws its weights.
            network = cls(Columns(**stored["columns"]), len(stored["weights"]["last.bias"]))
        network.load_state_dict(stored["weights"])
        return network.eval()


def train_on_table(
    rows: pl.DataFrame,
    columns: Columns,
    targets: np.ndarray,
    is_held_out: np.ndarray,
    *,
    outputs: int,
    error: Callable[[torch.Tensor, torch.Tensor], torch.Tensor],
    rows_seen: int,
    seed: int,
) -> TableNetwork:
    """It takes the epochs that make about `rows_seen`. The rows that are held out choose among them."""
    tensors = [torch.from_numpy(part) for part in (*columns.encoded(rows), targets)]
    training, validation = (torch.from_numpy(np.flatnonzero(part)) for part in (~is_held_out, is_held_out))

    def loss(network: nn.Module, batch: Tensors) -> torch.Tensor:
        *inputs, wanted = (tensor.index_select(0, batch[0].cpu()).to(batch[0].device) for tensor in tensors)
        return error(network(*inputs), wanted)

    network = train(
        lambda: TableNetwork(columns, outputs),
        loss,
        [training],
        [validation[:: len(validation) // _BATCH + 1]],
        epochs=int(np.clip(round(rows_seen / len(training)), 1, _MOST_EPOCHS)),
        seed=seed,
        batch=int(np.clip(len(training) // 200, 128, 1024)),
        # One or two passes over many rows cannot overfit, and have to learn fast.
        **({"rate": 1.5e-2, "decay": 0.03} if len(training) > _MANY_ROWS else {}),
    )
    assert isinstance(network, TableNetwork)
    return network.eval()
