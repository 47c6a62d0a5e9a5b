"""A fitted model that can be stored, and the chances that it gives flights."""

import json
from dataclasses import asdict, dataclass

import numpy as np
import polars as pl

from knockon.ml.copula.design import Encoder, columns_of
from knockon.ml.copula.likelihood import BINS, FIRST_LATE_BIN, THRESHOLDS_MIN
from knockon.ml.copula.model import MARGINS, Flights, Model, Parameter

BIN_NAMES = ["under_5", *(f"{THRESHOLDS_MIN[i]:g}_to_{THRESHOLDS_MIN[i + 1]:g}" for i in range(BINS - 2)), "60_plus"]
LATE = ("departure_late_probability", "arrival_late_probability", "both_late_probability")
_BATCH = 200_000


@dataclass(frozen=True)
class Scorer:
    model: Model
    values: list[float]
    encoder: Encoder
    bin_means: list[list[float]]  # Mean minutes in each margin's bins, among the training flights.

    def to_json(self) -> bytes:
        return json.dumps(asdict(self)).encode()

    @classmethod
    def from_json(cls, content: bytes) -> Scorer:
        stored = json.loads(content)
        parameters = tuple(Parameter(tuple(map(tuple, own["places"]))) for own in stored["model"]["parameters"])
        model = Model(**stored["model"] | {"parameters": parameters})
        return cls(model, stored["values"], Encoder(**stored["encoder"]), stored["bin_means"])

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(term for parameter in self.model.parameters for _, term in parameter.places))

    @property
    def columns(self) -> list[str]:
        """The columns of marts.copula_features that the model reads."""
        return columns_of(term for term, names in self.encoder.expansions.items() if set(names) & set(self.names))

    def score(self, rows: pl.DataFrame) -> pl.DataFrame:
        return pl.concat(self.chances(self.encoded(batch)) for batch in rows.iter_slices(_BATCH))

    def encoded(self, rows: pl.DataFrame) -> Flights:
        return self.encoder.flights(rows, self.names)

    def chances(self, flights: Flights, below: np.ndarray | None = None) -> pl.DataFrame:
        cells = self.model.cells(np.array(self.values), flights, below)
        columns = {"both_late_probability": cells[FIRST_LATE_BIN:, FIRST_LATE_BIN:].sum(axis=(0, 1))}
        for margin, chances, means in zip(MARGINS, (cells.sum(axis=1), cells.sum(axis=0)), self.bin_means, strict=True):
            columns[f"{margin}_late_probability"] = chances[FIRST_LATE_BIN:].sum(axis=0)
            columns[f"expected_{margin}_delay_min"] = np.array(means) @ chances
            columns |= {f"{margin}_{name}_probability": chance for name, chance in zip(BIN_NAMES, chances, strict=True)}
        return pl.DataFrame(columns).cast(pl.Float32)
