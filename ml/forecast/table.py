"""Predictions as rows of results.flight_forecasts."""

import numpy as np
import polars as pl

from knockon.ml.forecast.conditions import Columns
from knockon.ml.forecast.legs import LATE_MIN, Cases
from knockon.ml.forecast.model import Prediction
from knockon.ml.forecast.rolling import by_rule

EVENTS = ("departure", "arrival")
QUANTILES = {"lower": 0.1, "delay": 0.5, "upper": 0.9}
NAMES = ("flight_id", "flight_date", "carrier", "flight_number", "tail_number", "origin", "dest")


def as_instant(minutes: pl.Expr) -> pl.Expr:
    return (minutes.cast(pl.Int64) * 60_000_000).cast(pl.Datetime("us"))


def figures_of(prediction: Prediction) -> Columns:
    figures = {"cancel_probability": prediction.cancel_probability}
    for event, delays in zip(EVENTS, (prediction.departure, prediction.arrival), strict=True):
        quantiles = delays.quantiles(np.array(list(QUANTILES.values())))
        figures |= {f"{event}_{name}_min": column for name, column in zip(QUANTILES, quantiles.T, strict=True)}
        figures[f"{event}_late_probability"] = delays.chance_of_at_least(LATE_MIN)
    return figures


def flight_rows(cases: Cases, columns: Columns, figures: Columns, has_arrival: np.ndarray) -> pl.DataFrame:
    """One for each case, with the baselines beside its figures."""
    figures = figures | {
        "rule_arrival_delay_min": by_rule(cases.chains)[1],
        "usual_arrival_delay_min": columns["arrived_service_for_service_usual_delay"],
        "usual_arrival_late_probability": columns["arrived_service_for_service_usual_late"] / 100,
        "usual_cancel_probability": columns["settled_carrier_origin_for_carrier_origin_usual_cancelled"] / 100,
    }
    measures = (
        pl.Series(name, np.where(has_arrival | ("arrival" not in name), values, np.nan), pl.Float32, nan_to_null=True)
        for name, values in figures.items()
    )
    rows = cases.legs.rows[cases.leg].with_columns(*measures, issue=cases.issue, left=cases.chains.left)
    due = {"departure": pl.col("due_out_minute"), "arrival": pl.col("due_in_minute")}
    return rows.select(
        *NAMES,
        *figures,
        *(as_instant(minute).alias(f"scheduled_{event}_utc") for event, minute in due.items()),
        *(
            as_instant(minute + pl.col(f"{event}_delay_min").round()).alias(f"{event}_utc")
            for event, minute in due.items()
        ),
        issued_at_utc=as_instant(pl.col("issue")),
        lead_min=due["departure"] - pl.col("issue"),
        has_left=pl.col("left").is_not_nan(),
    )
