"""`taxi`: how long taxi-out will take."""

from collections.abc import Callable
from dataclasses import asdict, replace
from datetime import datetime

import numpy as np
import polars as pl

from knockon.ml.forecasting.evaluation import Forecasts, coming, describe_default, forecast, on_test_days
from knockon.ml.forecasting.forecaster import DEFAULT, LAST, LIGHTGBM, USUAL, Forecaster, Plan, fit_forecaster
from knockon.ml.forecasting.samples import Samples, Timeline, split_steps
from knockon.ml.results import JobResult
from knockon.ml.taxi.inputs import PAIR, PAPER_FEATURES, Inputs, learn_inputs
from knockon.ml.taxi.pushbacks import forecast_pushbacks, train_pushbacks
from knockon.ml.taxi.settings import SLICES_MIN, TaxiSettings

NETWORKS = ("cnn_gru", "cnn_lstm", "gru", "lstm")
_ABLATIONS = {name: (name,) for name in PAPER_FEATURES} | {"structure": ("corridor flow", "departure proportion")}
_PAPER_WIDTH = 128

# Reads an airport's rows of marts.taxi_features at a slice length.
ReadFeatures = Callable[[int], pl.DataFrame]
Say = Callable[[str], None]


def train_taxi(
    read: ReadFeatures,
    airport: str,
    settings: TaxiSettings,
    seed: int,
    as_published: bool,
    study: bool,
    say: Say,
    flights: tuple[pl.DataFrame, pl.DataFrame] | None = None,
) -> JobResult:
    """`flights` are the airport's rows of marts.pushback_features and unimpeded_taxi_out."""
    # Validation days hold only some hundreds of slices, so a small lead there is mostly luck.
    plan = Plan(NETWORKS, settings.epochs, seed=seed, lead_to_stand_alone=0.05)
    plan = replace(plan, width=_PAPER_WIDTH, is_squared=True) if as_published else plan
    rows = read(settings.slice_min)
    forecaster, inputs, timeline, test = fit_and_test(rows, settings.slice_min, plan, as_published, say)
    result = JobResult()
    predictions = _named(test.rows(timeline, "test", ~np.isnan(test.samples.target)), inputs, airport)
    is_next = pl.col("issued_at_utc") == pl.col("slot_start_utc")
    result.add("taxi_predictions", predictions.filter(is_next))
    result.add("taxi_scores", _scores(predictions.filter(is_next), "models", None))
    for (model, horizon), part in predictions.group_by("model", "horizon_min", maintain_order=True):
        figures = part.select(_MEASURES).row(0, named=True)
        if model == DEFAULT:
            figures["coverage"] = test.coverage(horizon // settings.slice_min - 1)
        result.measure(model, "test", f"{horizon} min", **figures)
    _summarise(result, airport, forecaster, inputs, test)
    if flights is not None:
        say("Training for each flight at its pushback")
        validation_start, test_start = timeline.times(
            np.array(split_steps(rows.drop_nulls("taxi_out_min"), timeline))
        ).tolist()
        if each_flight := train_pushbacks(result, *flights, (validation_start, test_start), seed):
            forecaster.notes["pushbacks"] = each_flight.stored()
    result.store("taxi", forecaster.to_bytes(), timeline.day_before(test.samples.issue.min()))
    if study:
        one = replace(plan, kinds=NETWORKS[:1], has_trees=False)
        trials: list[tuple[str, str, int, tuple[str, ...]]] = [
            ("features removed", name, settings.slice_min, groups) for name, groups in _ABLATIONS.items()
        ]
        trials += [
            ("slice length", f"{length} min", length, ()) for length in SLICES_MIN if length != settings.slice_min
        ]
        own = predictions.filter(is_next, model=NETWORKS[0])
        result.add("taxi_scores", _scores(own, "features removed", "none"))
        result.add("taxi_scores", _scores(own, "slice length", f"{settings.slice_min} min"))
        for name, setting, length, without in trials:
            say(f"Trying {name}: {setting}")
            sliced = rows if length == settings.slice_min else read(length)
            _, inputs, timeline, test = fit_and_test(sliced, length, one, as_published, lambda _: None, without)
            tried = _named(test.rows(timeline, "test", ~np.isnan(test.samples.target), [NETWORKS[0]]), inputs, airport)
            result.add("taxi_scores", _scores(tried.filter(is_next), name, setting))
        result.find("study")
    return result


def prepare(
    rows: pl.DataFrame, slice_min: int, is_hindsight: bool, without: tuple[str, ...] = ()
) -> tuple[Inputs, Timeline, Samples, Samples, int]:
    """The training samples, the later ones, and the step at which the test days start."""
    timeline, measured = Timeline.covering(rows["slot_start_utc"], slice_min), rows.drop_nulls("taxi_out_min")
    validation_start, test_start = split_steps(measured, timeline)
    early = measured.filter(pl.col("slot_start_utc") < timeline.times(np.array(validation_start)).item())
    inputs = learn_inputs(measured, early, slice_min, is_hindsight, without)
    samples = inputs.samples(rows, timeline)
    training = samples.between(0, validation_start)
    if is_hindsight:  # The paper's 3σ rule, on the training days only. Absolute error needs no such rule.
        is_wild = np.abs(training.target - np.nanmean(training.target)) > 3 * np.nanstd(training.target)
        training = training.take(~is_wild.any(axis=(1, 2)))
    return inputs, timeline, training, samples.between(validation_start, np.inf), test_start


def fit_and_test(
    rows: pl.DataFrame, slice_min: int, plan: Plan, is_hindsight: bool, say: Say, without: tuple[str, ...] = ()
) -> tuple[Forecaster, Inputs, Timeline, Forecasts]:
    inputs, timeline, training, later, test_start = prepare(rows, slice_min, is_hindsight, without)
    forecaster = fit_forecaster(training, later.between(0, test_start), plan, say)
    forecaster.notes["inputs"] = asdict(inputs)
    return forecaster, inputs, timeline, on_test_days(forecaster, later, test_start, timeline)


def forecast_taxi(
    stored: bytes,
    read: ReadFeatures,
    read_outcomes: ReadFeatures | None,
    airport: str,
    zone: str,
    as_of: datetime,
    pushbacks: tuple[pl.DataFrame, pl.DataFrame | None],
) -> JobResult:
    """The slices that start at `as_of` or later. `read` gives what was known then.

    `pushbacks` are the last hours' rows of marts.pushback_features: as known then and, for a replay, as they turned out.
    """
    forecaster = Forecaster.from_bytes(stored)
    inputs = Inputs(**forecaster.notes["inputs"])
    rows = read(inputs.slice_min)
    timeline = Timeline.covering(rows["slot_start_utc"], inputs.slice_min)
    issue = timeline.issue_at(as_of)
    samples = inputs.samples(rows, timeline, issue)
    if read_outcomes is not None:
        samples = replace(samples, target=inputs.samples(read_outcomes(inputs.slice_min), timeline, issue).target)
    forecasts = forecast(forecaster, samples, inputs.samples(rows, timeline), timeline)
    table = _named(forecasts.rows(timeline, "forecast", np.array(True), [DEFAULT]), inputs, airport)
    table = coming(table, as_of, inputs.slices_ahead, zone)
    result = JobResult({"taxi_predictions": table.drop("slot_start_local")})
    means = table.group_by("slot_start_utc", "slot_start_local").agg(pl.mean("predicted_min", "lower_min", "upper_min"))
    kind = "coming_mean" if len(inputs.pairs) > 1 else "coming"
    result.find(kind, means.sort("slot_start_utc"), airport=airport, pairs=len(inputs.pairs))
    if "pushbacks" in forecaster.notes:
        forecast_pushbacks(result, forecaster.notes["pushbacks"], *pushbacks)
    return result


_MISS, _ACTUAL = (
    (pl.col("predicted_min") - pl.col("actual_min")).cast(pl.Float64),
    pl.col("actual_min").cast(pl.Float64),
)
_MEASURES = [
    _MISS.abs().mean().alias("mae_min"),
    _MISS.pow(2).mean().sqrt().alias("rmse_min"),
    pl.when(_ACTUAL.var(0) > 0).then(1 - _MISS.pow(2).mean() / _ACTUAL.var(0)).alias("r_squared"),
    *((_MISS.abs() <= limit).mean().alias(f"share_within_{limit}_min") for limit in (3, 5)),
]


def _scores(predictions: pl.DataFrame, study: str, setting: str | None) -> pl.DataFrame:
    """The paper's five measures, for the whole airport and for each pair."""
    parts = [
        predictions.group_by(keys).agg(*_MEASURES, slices=pl.len()).sort(keys) for keys in (["model"], ["model", *PAIR])
    ]
    return pl.concat(parts, how="diagonal").with_columns(study=pl.lit(study), setting=pl.lit(setting, pl.String))


def _named(table: pl.DataFrame, inputs: Inputs, airport: str) -> pl.DataFrame:
    pairs = pl.DataFrame(inputs.pairs, PAIR, orient="row")[table["member"]]
    labels: dict[str, pl.Expr | int] = {
        "airport": pl.lit(airport),
        "slice_min": inputs.slice_min,
        "is_hindsight": inputs.is_hindsight,
    }
    return table.drop("member", "measure").hstack(pairs).with_columns(**labels)


def _summarise(result: JobResult, airport: str, forecaster: Forecaster, inputs: Inputs, test: Forecasts) -> None:
    scores = result.tables["taxi_scores"].filter(pl.col("runway").is_null())
    errors = dict(scores.select("model", "mae_min").rows())
    if inputs.is_hindsight:
        result.find("hindsight")
    result.find("error", airport=airport, mae_min=errors[DEFAULT], usual_mae_min=errors[USUAL])
    models = [DEFAULT, *NETWORKS, LIGHTGBM, USUAL, LAST]
    compared = pl.DataFrame({"model": models, "mae_min": [errors[model] for model in models]})
    result.find("scores", compared, slices=scores["slices"][0], slice_min=inputs.slice_min)
    describe_default(result, forecaster, test, test.coverage(0), (), inputs.slice_min)
