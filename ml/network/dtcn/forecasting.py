"""The DTCN as a predictor of the next step's delay, and the search for its size."""

from itertools import product

import numpy as np
import polars as pl

from knockon.ml.network.dtcn.discovery import Fit, fit, scaled_values, training_steps
from knockon.ml.network.dtcn.weights import ATTENTION
from knockon.ml.network.series import Series
from knockon.ml.network.settings import DtcnSettings, NetworkSettings
from knockon.ml.parallel import in_parallel
from knockon.ml.results import JobResult
from knockon.ml.scoring import errors

_CHANNELS = 6
_SEARCH_TARGETS = 8


def add_predictions(
    result: JobResult, series: Series, model: Fit, settings: DtcnSettings, seed: int, as_published: bool
) -> None:
    """One step ahead, beside the series' last value and its usual value at that time of day."""
    train_steps = training_steps(series, as_published)
    usual = _usual(series, train_steps)
    if as_published:
        raw = np.nan_to_num(series.values)
        outputs = np.array([model.contributions(target).sum(axis=0) for target in range(series.count)]).T
        predicted = (outputs - outputs.mean(axis=0)) * raw.std(axis=0) + raw.mean(axis=0)
    else:
        predicted = usual + _predict_anomalies(series, series.values - usual, model, train_steps, settings, seed)
    previous = pl.DataFrame(series.values, orient="row").fill_nan(None).fill_null(strategy="forward").shift().to_numpy()
    is_scored = ~np.isnan(series.values + previous)
    is_scored[: 0 if as_published else train_steps] = False
    step, column = np.nonzero(is_scored)
    split = "train" if as_published else "test"
    figures = {
        "dtcn": np.maximum(predicted, 0 if series.is_airports else -np.inf)[is_scored],
        "persistence": previous[is_scored],
        "time_of_day_mean": usual[is_scored],
    }
    actual = series.values[is_scored]
    scores = {name: errors(values, actual) for name, values in figures.items()}
    for name, score in scores.items():
        result.measure(name, split, None, **score)
    result.tables["network_predictions"] = pl.DataFrame(
        {"airport": pl.Series(series.names).gather(column), "step": step, "actual_min": actual}
    ).with_columns(
        slot_start_utc=series.time_of(pl.col("step")),
        split=pl.lit(split),
        predicted_min=figures["dtcn"],
        persistence_min=figures["persistence"],
    )
    rmse = {f"{name}_rmse": score["rmse_min"] for name, score in scores.items()}
    result.find("error_in_sample" if as_published else "error", **rmse)


def _usual(series: Series, train_steps: int) -> np.ndarray:
    """Each series' mean at each time of day in the training days, drawn towards its overall mean where that is rare."""
    period = series.day if series.has_days else 1
    seen = series.values[:train_steps].reshape(-1, period, series.count)
    totals, counts = np.nansum(seen, axis=0), (~np.isnan(seen)).sum(axis=0)
    overall = totals.sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
    return np.tile((totals + 5 * overall) / (counts + 5), (len(series.values) // period, 1))


def _predict_anomalies(
    series: Series, anomalies: np.ndarray, model: Fit, train_steps: int, settings: DtcnSettings, seed: int
) -> np.ndarray:
    """Discovery's inputs are cleaned with hindsight, so a second, small DTCN a target predicts from plain minutes.

    Its channels are the target, the network's mean, and the causes that the first one attended to most.
    """
    anomalies = np.nan_to_num(anomalies)
    values = np.column_stack([anomalies, (anomalies * series.weights).mean(axis=1)])
    seen = values[:train_steps]
    scale = np.maximum(np.sqrt((seen**2).sum(axis=0) / np.maximum((seen != 0).sum(axis=0), 1)), 1e-9)

    def predict(target: int) -> np.ndarray:
        ranked = model.channels[target, np.argsort(-np.abs(model.weights[target, :, ATTENTION]))]
        attended = [cause for cause in ranked[:_CHANNELS] if cause != target]
        channels, counts = [target, series.count, *attended], series.weights[:, [target]] > 0
        scaled = values[:, channels] / scale[channels]
        small = fit(scaled, np.array([0]), counts, train_steps, settings, np.random.default_rng([seed, target]))
        return small.predictions(0, train_steps) * scale[target]

    return np.array(in_parallel(predict, range(series.count), "Predicting")).T


def search_size(series: Series, settings: NetworkSettings, seed: int, as_published: bool) -> pl.DataFrame:
    """The paper's grid of layers and kernels, on a sample of targets, scored on the last quarter of the training days."""
    days = training_steps(series, False) // series.day
    end, train_steps = days * series.day, days * 3 // 4 * series.day
    values, counts = scaled_values(series, settings, as_published)[:end], series.weights[:end] > 0
    chance = series.volume / series.volume.sum()
    targets = np.random.default_rng(seed).choice(series.count, min(_SEARCH_TARGETS, series.count), False, chance)
    rows = []
    for layers, kernel in product(range(1, 7), range(2, 9)):
        trial = settings.dtcn.model_copy(update={"layers": layers, "kernel": kernel})
        model = fit(values, targets, counts, train_steps, trial, np.random.default_rng(seed), as_published)
        misses = np.array([model.predictions(index, train_steps) for index in range(len(targets))]) - model.targets
        error = np.average(misses[:, train_steps:] ** 2, weights=model.counts[:, train_steps:] + 1e-9)
        rows.append({"layers": layers, "kernel": kernel, "validation_mse": float(error)})
    table = pl.DataFrame(rows)
    return table.with_columns(is_selected=pl.int_range(pl.len()) == pl.col("validation_mse").arg_min())
