"""Each flight's taxi-out, forecast at its pushback from the queue ahead of it."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

import numpy as np
import polars as pl
import torch

from knockon.ml.forecasting.forecaster import BOOSTING, DEFAULT, LIGHTGBM, USUAL
from knockon.ml.forecasting.samples import clock_inputs
from knockon.ml.forecasting.tabular import Columns, TableNetwork, train_on_table
from knockon.ml.forecasting.training import train_together
from knockon.ml.forecasting.trees import lightgbm
from knockon.ml.results import JobResult
from knockon.ml.scoring import errors

UNIMPEDED, NETWORK, BLEND = "unimpeded", "network", "blend"
_QUANTILES = torch.tensor([0.1, 0.5, 0.9])
_SCALE_MIN = 5
_LEAST_FLIGHTS, _MOST_FLIGHTS, _FLIGHTS_SEEN = 200, 120_000, 600_000
_NOT_INPUTS = {"movement_id", "airport", "flight", "pushback_utc", "pushback_local", "is_taxiing", "taxi_out_min"}
_HOUR = pl.col("pushback_local").dt.hour()


@dataclass(frozen=True)
class PushbackModel:
    network: TableNetwork
    trees: lightgbm.Booster
    medians: list[float]  # By local hour.
    unimpeded: dict[str, float]  # By stand and runway, and under "" for the rest.
    default: str = BLEND
    widening: tuple[float, float] = (
        1,
        1,
    )  # Of the network's intervals, below and above, to cover 80% on validation days.

    def predict(self, rows: pl.DataFrame) -> pl.DataFrame:
        """A column for each model, and the default's interval."""
        rows, usual = _with_clock(rows), np.array(self.medians)[rows.select(_HOUR).to_series()]
        lower, middle, upper = usual + _SCALE_MIN * self.network.outputs(rows).sort().values.numpy().T
        trees = usual + self.trees.predict(np.hstack(self.network.columns.encoded(rows), dtype=np.float32))
        unimpeded = (
            rows.select(_place().replace_strict(self.unimpeded, default=self.unimpeded[""])).to_series().to_numpy()
        )
        found = {BLEND: (middle + trees) / 2, NETWORK: middle, LIGHTGBM: trees, USUAL: usual, UNIMPEDED: unimpeded}
        default, (below, above) = found[self.default], self.widening
        bounds = {"lower_min": default - below * (middle - lower), "upper_min": default + above * (upper - middle)}
        return pl.DataFrame({DEFAULT: default, **found, **bounds}).select(pl.all().clip(0))

    def rows(self, flights: pl.DataFrame, predicted: pl.DataFrame, split: str) -> pl.DataFrame:
        named = flights.select("airport", "movement_id", "flight", "pushback_utc", "queue", actual_min="taxi_out_min")
        figures = predicted.select(
            "lower_min", "upper_min", predicted_min=DEFAULT, unimpeded_min=UNIMPEDED, lightgbm_min=LIGHTGBM
        )
        return named.hstack(figures).with_columns(split=pl.lit(split))

    def stored(self) -> dict[str, Any]:
        return vars(self) | {"network": self.network.stored(), "trees": self.trees.model_to_string()}

    @classmethod
    def restored(cls, stored: dict[str, Any]) -> PushbackModel:
        parts: dict[str, Any] = {
            "network": TableNetwork.restored(stored["network"]),
            "trees": lightgbm.Booster(model_str=stored["trees"]),
        }
        return cls(**stored | parts)


def train_pushbacks(
    result: JobResult, flights: pl.DataFrame, unimpeded: pl.DataFrame, starts: tuple[datetime, datetime], seed: int
) -> PushbackModel | None:
    """From rows of marts.pushback_features and unimpeded_taxi_out. The validation and test days have these `starts`."""
    flights = flights.drop_nulls("taxi_out_min").sort("pushback_utc", "movement_id")
    ends = [int((flights["pushback_utc"] < start).sum()) for start in starts]
    training, validation, test = flights[: ends[0]].tail(_MOST_FLIGHTS), flights[ends[0] : ends[1]], flights[ends[1] :]
    if min(len(training) / 4, len(validation), len(test)) < _LEAST_FLIGHTS / 4:
        result.find("too_few_pushbacks")
        return None
    hourly = dict(training.group_by(_HOUR).agg(pl.median("taxi_out_min")).rows())
    medians = [float(hourly.get(hour, np.median(training["taxi_out_min"]))) for hour in range(24)]
    rows = _with_clock(pl.concat([training, validation]))
    change = rows["taxi_out_min"].to_numpy() - np.array(medians)[rows.select(_HOUR).to_series()]
    columns = Columns.of(rows.head(len(training)), [name for name in rows.columns if name not in _NOT_INPUTS])
    is_held_out = np.arange(len(rows)) >= len(training)
    fit = partial(train_on_table, outputs=3, error=_pinball, rows_seen=_FLIGHTS_SEEN, seed=seed)
    network, trees = train_together(
        [
            partial(fit, rows, columns, (change / _SCALE_MIN).astype(np.float32), is_held_out),
            partial(_boost, columns, rows, change, is_held_out, seed),
        ]
    )
    model = PushbackModel(network, trees, medians, _unimpeded(unimpeded, training, starts[1]))
    model = _chosen(result, model, validation)
    predicted, actual = model.predict(test), test["taxi_out_min"].to_numpy()
    result.add("taxi_flight_predictions", model.rows(test, predicted, "test"))
    coverage = test["taxi_out_min"].is_between(predicted["lower_min"], predicted["upper_min"]).to_numpy().mean()
    scores = {
        name: errors(predicted[name].to_numpy(), actual) for name in (DEFAULT, NETWORK, LIGHTGBM, USUAL, UNIMPEDED)
    }
    for name, score in scores.items():
        result.measure(name, "test", "each flight", **score, coverage=coverage if name == DEFAULT else None)
    found = {f"{name}_mae_min": score["mae_min"] for name, score in scores.items()}
    result.find("each_flight", flights=len(test), coverage=coverage, **found)
    if model.default in (USUAL, UNIMPEDED):
        result.find("flight_baseline_won", baseline=model.default)
    return model


def forecast_pushbacks(
    result: JobResult, stored: dict[str, Any], flights: pl.DataFrame, outcomes: pl.DataFrame | None
) -> None:
    """For the aircraft that are taxiing out, as at their pushback."""
    if (taxiing := flights.filter("is_taxiing").sort("pushback_utc", "movement_id")).is_empty():
        return
    if outcomes is not None:
        taxiing = taxiing.update(outcomes.select("movement_id", "taxi_out_min"), on="movement_id")
    model = PushbackModel.restored(stored)
    result.add("taxi_flight_predictions", rows := model.rows(taxiing, model.predict(taxiing), "forecast"))
    result.find("taxiing", rows.with_columns(taxiing["pushback_local"]).drop("movement_id").tail(10), flights=len(rows))


def _chosen(result: JobResult, model: PushbackModel, validation: pl.DataFrame) -> PushbackModel:
    predicted, actual = model.predict(validation), validation["taxi_out_min"].to_numpy()
    misses = {
        name: errors(predicted[name].to_numpy(), actual)["mae_min"]
        for name in (BLEND, NETWORK, LIGHTGBM, USUAL, UNIMPEDED)
    }
    for name, miss in misses.items():
        result.measure(name, "validation", "each flight", mae_min=miss)
    best = min(misses, key=misses.__getitem__)
    widths = [
        (predicted[bound] - predicted[DEFAULT]).abs().to_numpy().clip(0.1) for bound in ("lower_min", "upper_min")
    ]
    over = actual - predicted[best].to_numpy()
    below, above = (
        max(float(np.quantile(sign * over / width, 0.9)), 0) for sign, width in zip((-1, 1), widths, strict=True)
    )
    return PushbackModel(model.network, model.trees, model.medians, model.unimpeded, best, (below, above))


def _pinball(outputs: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
    over, quantiles = wanted[:, None] - outputs, _QUANTILES.to(outputs.device)
    return torch.maximum(quantiles * over, (quantiles - 1) * over).mean()


def _boost(
    columns: Columns, rows: pl.DataFrame, change: np.ndarray, is_held_out: np.ndarray, seed: int
) -> lightgbm.Booster:
    inputs = np.hstack(columns.encoded(rows), dtype=np.float32)
    names = list(range(len(columns.numbers), inputs.shape[1]))
    training, validation = (
        lightgbm.Dataset(inputs[part], change[part], categorical_feature=names) for part in (~is_held_out, is_held_out)
    )
    settings = BOOSTING | {"seed": seed, "learning_rate": 0.12}
    return lightgbm.train(
        settings, training, 250, valid_sets=[validation], callbacks=[lightgbm.early_stopping(20, verbose=False)]
    )


def _unimpeded(months: pl.DataFrame, training: pl.DataFrame, test_start: datetime) -> dict[str, float]:
    """Each stand and runway's figure for the last month that is over before the test days, or else for the first."""
    months = months.drop_nulls("unimpeded_min").sort("month_start")
    is_over = pl.col("month_start").dt.month_end() < test_start.date()
    figure = pl.coalesce(pl.col("unimpeded_min").filter(is_over).last(), pl.col("unimpeded_min").first())
    return dict(months.group_by(_place()).agg(figure).rows()) | {"": float(np.quantile(training["taxi_out_min"], 0.1))}


def _place() -> pl.Expr:
    return pl.concat_str("stand", "runway", separator=" ")


def _with_clock(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(**clock_inputs(pl.col("pushback_local"))).cast({pl.Boolean: pl.Int8})
