"""Forecasts finished flights as they would have been forecast, and scores that."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from knockon.ml.forecast.draws import draw_day
from knockon.ml.forecast.examples import outcomes_of
from knockon.ml.forecast.inputs import Records, read_inputs
from knockon.ml.forecast.legs import LATE_MIN, Cases
from knockon.ml.forecast.model import Model, Shared
from knockon.ml.forecast.outlook import HORIZON_MIN, covered_hours, outlook
from knockon.ml.forecast.table import figures_of, flight_rows
from knockon.ml.scoring import calibration_gap, errors, log_loss

LEADS_H = (0, 1, 3, 6)
_OUTLOOKS = 4
OUTCOMES = ("departure", "arrival", "cancelled")


def backtest(model: Model, records: Records, flights: np.ndarray) -> Iterator[pl.DataFrame]:
    """For each lead: these legs' rows of results.flight_forecasts, with their outcomes."""
    for hours in LEADS_H:
        cases = Cases.of(records.legs, flights, records.legs.due_out[flights] - 60 * hours)
        columns, outcomes = read_inputs(records, cases, model.upstream), outcomes_of(cases)
        prediction = model.predict(cases, columns)
        rows = flight_rows(cases, columns, figures_of(prediction), prediction.has_arrival)
        actual = (pl.Series(name, outcomes[name], nan_to_null=True) for name in OUTCOMES)
        yield rows.with_columns(actual).filter(cases.is_asked)


def scores_of(rows: pl.DataFrame) -> dict[str, dict[str, float]]:
    """For the default model and each baseline, from a backtest's rows of one lead."""
    scores: dict[str, dict[str, float]] = {"default": {}, "rule": {}, "usual": {}}
    settled, waiting = rows.drop_nulls("cancelled"), rows.filter(~pl.col("has_left")).drop_nulls("departure")
    flown = rows.drop_nulls(["arrival", "arrival_delay_min"]).with_columns(is_late=pl.col("arrival") >= LATE_MIN)

    def pair(rows: pl.DataFrame, predicted: str, actual: str | pl.Expr) -> tuple[np.ndarray, np.ndarray]:
        return rows[predicted].to_numpy().astype(float), rows.select(actual).to_series().to_numpy()

    def coverage(rows: pl.DataFrame, event: str) -> float:
        return rows.select(pl.col(event).is_between(f"{event}_lower_min", f"{event}_upper_min").mean()).item()

    for name, prefix in {"default": "", "usual": "usual_", "rule": "rule_"}.items():
        if len(flown):
            scores[name] |= errors(*pair(flown, f"{prefix}arrival_delay_min", "arrival")) | {"flights": len(flown)}
        if len(flown) and name != "rule":
            scores[name]["log_loss"] = log_loss(*pair(flown, f"{prefix}arrival_late_probability", "is_late"))
        if len(settled) and name != "rule":
            scores[name]["cancel_log_loss"] = log_loss(*pair(settled, f"{prefix}cancel_probability", "cancelled"))
    if len(flown):
        days = flown.group_by("flight_date").agg(pl.col("is_late").mean())
        worst = flown.join(
            days.top_k(max(round(len(days) / 10), 1), by=["is_late", "flight_date"]), "flight_date", "semi"
        )
        scores["default"] |= {
            "coverage": coverage(flown, "arrival"),
            "calibration_gap": calibration_gap(*pair(flown, "arrival_late_probability", "is_late")),
            "worst_days_calibration_gap": calibration_gap(*pair(worst, "arrival_late_probability", "is_late")),
        }
    if len(waiting):
        scores["default"] |= {
            "departure_mae_min": errors(*pair(waiting, "departure_delay_min", "departure"))["mae_min"],
            "departure_log_loss": log_loss(
                *pair(waiting, "departure_late_probability", pl.col("departure") >= LATE_MIN)
            ),
            "departure_coverage": coverage(waiting, "departure"),
        }
    return scores


def outlook_coverage(model: Model, records: Records, flights: np.ndarray, shares: Sequence[Shared]) -> np.ndarray:
    """For each choice of `model.shared`: the busy hours that some outlooks among these legs covered, and all such hours."""
    legs, counts = records.legs, np.zeros((len(shares), 2))
    first, last = np.quantile(legs.due_out[flights], [0.02, 0.9])
    for issue in np.linspace(first, last, _OUTLOOKS).astype(int):
        if not len(cases := Cases.of(legs, np.flatnonzero(legs.due_out <= issue + HORIZON_MIN), issue)):
            continue
        prediction = model.predict(cases, read_inputs(records, cases, model.upstream))
        for row, shared in enumerate(shares):
            covered = covered_hours(cases, outlook(cases, draw_day(shared, cases, prediction, issue), issue))
            counts[row] += covered.sum(), len(covered)
    return counts
