"""Margins for `predict` that a neural network learns, where there are flights enough."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from torch.nn import functional

from knockon.ml.copula.likelihood import BINS, bins_of, indices_of
from knockon.ml.copula.model import LEARNED, MARGINS
from knockon.ml.forecasting.tabular import Columns, TableNetwork, train_on_table

_FLIGHTS_SEEN = 7_000_000


@dataclass(frozen=True)
class Learned:
    network: TableNetwork

    def added_to(self, rows: pl.DataFrame) -> pl.DataFrame:
        """With its answer in the columns of LEARNED, as each margin's five indices."""
        chances = self.network.outputs(rows).unflatten(1, (BINS, 2)).softmax(dim=1).numpy()
        indices = np.vstack([indices_of(chances[..., margin].T) for margin in range(2)]).astype(np.float32)
        return rows.with_columns(**dict(zip(LEARNED.values(), indices, strict=True)))


def learn_margins(rows: pl.DataFrame, is_held_out: np.ndarray, columns: list[str], seed: int) -> Learned:
    network = train_on_table(
        rows,
        Columns.of(rows, columns),
        bins_of(rows.select(f"{margin}_lateness_min" for margin in MARGINS).to_numpy(order="c")),
        is_held_out,
        outputs=2 * BINS,
        error=lambda odds, bins: functional.cross_entropy(odds.unflatten(1, (BINS, 2)), bins.long()),
        rows_seen=_FLIGHTS_SEEN,
        seed=seed,
    )
    return Learned(network)
