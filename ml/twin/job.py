"""`twin`: what an airport's next twelve slots will look like."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from datetime import datetime

import numpy as np
import polars as pl

from knockon.ml.forecasting.evaluation import Forecasts, coming, describe_default, forecast, on_test_days
from knockon.ml.forecasting.forecaster import DEFAULT, LAST, LIGHTGBM, USUAL, Forecaster, Plan, fit_forecaster
from knockon.ml.forecasting.samples import Samples, Timeline, split_steps
from knockon.ml.results import JobResult, UnusableInput
from knockon.ml.scoring import errors
from knockon.ml.twin import examining
from knockon.ml.twin.inputs import (
    AHEAD_COLUMNS,
    HORIZONS,
    MEASURES,
    WEATHER,
    Inputs,
    Records,
    learn_inputs,
    with_demand_times,
)
from knockon.ml.twin.settings import TwinSettings

NETWORKS = ("feed_forward", "lstm", "cnn")
_SHOWN_MIN = (60, 180, 360)
_DEMAND_FACTORS = ("demand", "departures", "arrivals")


def training_days(slots: pl.DataFrame) -> pl.DataFrame:
    timeline = Timeline.covering(slots["slot_start_utc"], slots["slot_min"][0])
    return slots.filter(pl.col("slot_start_utc") < timeline.times(np.array(_splits(slots, timeline)[0])).item())


def _splits(slots: pl.DataFrame, timeline: Timeline) -> tuple[int, int]:
    return split_steps(slots.drop_nulls("departure_delay_min"), timeline)


def train_twin(
    records: Records,
    airport: str,
    unimpeded_min: float | None,
    upstream: dict[str, float],
    settings: TwinSettings,
    seed: int,
    as_published: bool,
    say: Callable[[str], None],
) -> JobResult:
    if as_published:  # The paper knows neither upstream airports nor inbound aircraft, and minimises squared error.
        records = replace(records, late_aircraft=records.late_aircraft.clear(), upstream=records.upstream.clear())
    inputs = learn_inputs(training_days(records.slots), unimpeded_min, upstream)
    timeline = Timeline.covering(records.slots["slot_start_utc"], inputs.slot_min)
    validation_start, test_start = _splits(records.slots, timeline)
    samples = inputs.samples(records, timeline)
    training, later = samples.between(0, validation_start), samples.between(validation_start, np.inf)
    plan = Plan(NETWORKS, settings.epochs, seed=seed, has_classes=True, is_squared=as_published)
    forecaster = fit_forecaster(training, later.between(0, test_start), plan, say)
    forecaster.notes["inputs"] = asdict(inputs)
    say("Scoring and explaining")
    test = on_test_days(forecaster, later, test_start, timeline)
    result = JobResult(examining.examine(forecaster, training, test.samples, seed))
    result.store("twin", forecaster.to_bytes(), timeline.day_before(test_start))
    rows = test.rows(timeline, "test", ~np.isnan(test.samples.target), [DEFAULT, USUAL])
    rows = rows.filter(pl.col("horizon_min") <= HORIZONS * inputs.slot_min)
    # The baseline is the same at every horizon.
    result.add(
        "delay_forecasts", _named(rows.filter((pl.col("model") == DEFAULT) | (pl.col("horizon_min") == 60)), airport)
    )
    _score(result, airport, forecaster, test, inputs)
    return result


def _score(result: JobResult, airport: str, forecaster: Forecaster, test: Forecasts, inputs: Inputs) -> None:
    shown: dict[str, dict[str, float]] = {}
    for index, measure in enumerate(MEASURES):
        for horizon in range(HORIZONS):
            actual, minutes = test.samples.target[:, horizon, index], (horizon + 1) * inputs.slot_min
            is_known = ~np.isnan(actual)
            for model, predicted in test.predicted.items() if is_known.any() else ():
                figures = errors(predicted[is_known, horizon, index], actual[is_known])
                figures |= {"coverage": test.coverage(horizon, index)} if model == DEFAULT else {}
                result.measure(model, "test", f"{measure} {minutes} min", **figures)
                if index == 0 and minutes in _SHOWN_MIN:
                    shown.setdefault(model, {})[f"mae_{minutes // 60}h_min"] = figures["mae_min"]
    for model, shares in examining.class_scores(forecaster, test.samples).items():
        for measure, share in zip(MEASURES, shares, strict=True):
            result.measure(model, "test", measure, class_accuracy=share or None)
    result.find(
        "error", airport=airport, mae_min=shown[DEFAULT]["mae_1h_min"], usual_mae_min=shown[USUAL]["mae_1h_min"]
    )
    compared = pl.DataFrame({"model": model, **shown[model]} for model in (DEFAULT, *NETWORKS, LIGHTGBM, USUAL, LAST))
    result.find("scores", compared, slot_min=inputs.slot_min)
    describe_default(result, forecaster, test, test.coverage(), MEASURES, inputs.slot_min)
    if inputs.upstream:
        result.find("upstream", airports=list(inputs.upstream))


@dataclass(frozen=True)
class Twin:
    """A stored model, placed at a time of issue."""

    forecaster: Forecaster
    inputs: Inputs
    timeline: Timeline
    as_of: datetime
    records: Records  # As they were known then.
    samples: Samples

    @classmethod
    def at(cls, stored: bytes, read: Callable[[Inputs], Records], as_of: datetime) -> Twin:
        forecaster = Forecaster.from_bytes(stored)
        inputs = Inputs(**forecaster.notes["inputs"])
        records = read(inputs)
        timeline = Timeline.covering(records.slots["slot_start_utc"], inputs.slot_min)
        samples = inputs.samples(records, timeline, np.array([timeline.issue_at(as_of)]))
        return cls(forecaster, inputs, timeline, as_of, records, samples)


def forecast_twin(
    twin: Twin, airport: str, zone: str, changes: dict[str, float], outcomes: pl.DataFrame | None = None
) -> JobResult:
    """`outcomes` has the slots as they turned out, for a replay."""
    samples = _changed(twin, changes)
    if outcomes is not None:
        later = twin.inputs.samples(replace(twin.records, slots=outcomes), twin.timeline, samples.issue)
        samples = replace(samples, target=later.target)
    earlier = twin.inputs.samples(twin.records, twin.timeline)
    forecasts = forecast(twin.forecaster, samples, earlier, twin.timeline, twin.samples if changes else None)
    table = _named(forecasts.rows(twin.timeline, "forecast", np.array(True), [DEFAULT]), airport)
    table = coming(table.with_columns(actual_min=None) if changes else table, twin.as_of, HORIZONS, zone)
    # A measure without an interval has no record to learn from, as for arrivals in a file of departures.
    table = table.filter(pl.col("lower_min").is_not_null().all().over("measure"))
    result = JobResult({"delay_forecasts": table.drop("slot_start_local")})
    if changes:
        result.find("what_if", changes=changes)
    figures = pl.concat_list("predicted_min", "lower_min", "upper_min")
    slots = table.with_columns(figures=figures).pivot(
        "measure", index=["slot_start_utc", "slot_start_local"], values="figures"
    )
    result.find("coming", slots)
    scheduled = twin.records.slots.filter("is_scheduled").join(table, "slot_start_utc", "semi").height
    if scheduled < HORIZONS:
        result.find("no_schedule", slots=HORIZONS - scheduled)
    return result


def _changed(twin: Twin, changes: dict[str, float]) -> Samples:
    if unknown := set(changes) - {*_DEMAND_FACTORS, *WEATHER}:
        raise UnusableInput(f"{unknown.pop()} cannot be set. These can: {', '.join((*_DEMAND_FACTORS, *WEATHER))}.")
    both = changes.get("demand", 1)
    samples = with_demand_times(twin.samples, both * changes.get("departures", 1), both * changes.get("arrivals", 1))
    ahead = samples.ahead.copy()
    for name in set(changes) & set(WEATHER):
        if np.isinf(twin.forecaster.scales["ahead"][1][AHEAD_COLUMNS.index(f"expected_{name}")]):
            raise UnusableInput(f"The twin learned without {name}. Load weather for this airport, and train it again.")
        ahead[..., [column.endswith(name) and column.startswith("expected_") for column in AHEAD_COLUMNS]] = changes[
            name
        ]
    return replace(samples, ahead=ahead)


def _named(table: pl.DataFrame, airport: str) -> pl.DataFrame:
    return table.drop("member").with_columns(
        measure=pl.Series(MEASURES).gather(table["measure"]), airport=pl.lit(airport)
    )
