"""What a fitted copula model shows: coefficients, effects, held-out predictions and their calibration."""

import numpy as np
import polars as pl

from knockon.ml.copula.design import Design
from knockon.ml.copula.fitting import Fit, standard_errors
from knockon.ml.copula.likelihood import BINS
from knockon.ml.copula.model import MARGINS, Flights
from knockon.ml.copula.scoring import LATE, Scorer
from knockon.ml.results import JobResult
from knockon.ml.scoring import log_loss

FLIGHT_COLUMNS = ("flight_id", "flight_date", "carrier", "flight_number", "origin", "dest")
_EFFECT_SAMPLE = 10_000


def coefficients(fit: Fit, flights: Flights) -> pl.DataFrame:
    rows = [
        (equation, term, abs(value) if equation.endswith("_random") else value, error, len(parameter.places) > 1)
        for parameter, value, error in zip(fit.model.parameters, fit.values, standard_errors(fit, flights), strict=True)
        for equation, term in parameter.places
    ]
    return pl.DataFrame(rows, ["equation", "term", "estimate", "standard_error", "is_shared"], orient="row")


def average_effects(scorer: Scorer, train: pl.DataFrame, seed: int) -> pl.DataFrame:
    """The change in the chance of being late, averaged over flights, as each column changes and the others stay."""
    rows = train.sample(min(len(train), _EFFECT_SAMPLE), seed=seed)

    def late(**changed: pl.Expr) -> np.ndarray:
        return scorer.score(rows.with_columns(**changed)).select(LATE).to_numpy().mean(axis=0, dtype=float)

    effects, usual = [], late()
    for column in scorer.columns:
        if levels := scorer.encoder.levels.get(column):
            base = late(**{column: pl.lit(levels[0])})
            for level in (level for level in levels if f"{column}={level}" in scorer.names):
                effects.append(
                    (f"{column}={level}", f"in place of {levels[0]}", *late(**{column: pl.lit(level)}) - base)
                )
        elif step := float(f"{train[column].cast(pl.Float64).std() or 0:.2g}"):
            effects.append((column, f"{step:g} more", *late(**{column: pl.col(column) + step}) - usual))
    return pl.DataFrame(
        effects, ["term", "change", *(name.replace("probability", "change") for name in LATE)], orient="row"
    )


def mutual_information(bins: np.ndarray) -> float:
    table = np.bincount(bins[0].astype(int) * BINS + bins[1], minlength=BINS**2).reshape(BINS, BINS) / bins.shape[1]
    expected = np.outer(table.sum(axis=1), table.sum(axis=0))
    return float((table[table > 0] * np.log(table[table > 0] / expected[table > 0])).sum())


def describe(
    result: JobResult, purpose: str, fits: pl.DataFrame, design: Design, flights: int, held_out: Flights
) -> None:
    best, separate = fits.row(by_predicate=pl.col("is_selected"), named=True), fits.row(0, named=True)
    score, floor = (row["held_out_log_likelihood_per_flight"] for row in (best, separate))
    information = mutual_information(held_out.bins)
    result.measure(
        purpose, "test", log_likelihood_per_flight=score, gain_per_flight=score - floor, mutual_information=information
    )
    result.measure(f"{purpose} independent", "test", log_likelihood_per_flight=floor)
    result.find(
        "fit",
        purpose=purpose,
        family=best["family"].title(),
        dependence=best["dependence"],
        fits=fits["has_converged"].sum(),
        flights=flights,
        kendall_tau=best["kendall_tau"],
    )
    result.find("held_out", flights=len(held_out), log_likelihood=score, independent=floor)
    if failed := fits.filter(~pl.col("has_converged")).select(pl.format("{} ({})", "family", "dependence")).rows():
        result.find("not_converged", fits=[name for (name,) in failed])
    dropped = dict(design.dropped)
    weather = [
        name for name in dropped if name.endswith(("_mph", "_mm", "thunderstorm_pct", "visibility_mi", "unknown_share"))
    ]
    if len(weather) >= 4 and not any(name.endswith("_mph") for name in design.names):
        result.find("no_weather")
        dropped = {name: reason for name, reason in dropped.items() if name not in weather}
    if dropped:
        result.find("dropped_terms", terms=dropped)


def describe_effects(result: JobResult) -> None:
    effects = result.tables.get("copula_effects", pl.DataFrame())
    if len(effects):
        effects = effects.filter(pl.col("term") != "route_unknown_share")  # It only stands in for missing weather.
        top = effects.sort(pl.col("arrival_late_change").abs(), descending=True).head(4)
        result.find("effects", top.select("term", "change", points=100 * pl.col("arrival_late_change")))


def add_predictions(result: JobResult, scorer: Scorer, train: pl.DataFrame, test: pl.DataFrame) -> None:
    scores = scorer.score(test)
    result.add("flight_delay_predictions", test.select(*FLIGHT_COLUMNS, split=pl.lit("test")).hstack(scores))
    departure, arrival = (pl.col(f"{margin}_lateness_min") >= 15 for margin in MARGINS)
    for outcome, is_late in {"departure": departure, "both": departure & arrival, "arrival": arrival}.items():
        predicted, actual = (
            scores[f"{outcome}_late_probability"].to_numpy().astype(float),
            test.select(is_late).to_numpy().ravel(),
        )
        usual = np.full(len(test), train.select(is_late.mean()).item())
        deciles = (
            pl.DataFrame({"predicted_probability": predicted, "observed_share": actual})
            .group_by(decile=(pl.col("predicted_probability").rank("ordinal").cast(pl.Int64) - 1) * 10 // pl.len() + 1)
            .agg(pl.all().mean(), flights=pl.len())
            .sort("decile")
        )
        result.add("copula_calibration", deciles.with_columns(outcome=pl.lit(outcome)))
        error = predicted.mean() - actual.mean()
        worst = np.abs(deciles["predicted_probability"].to_numpy() - deciles["observed_share"].to_numpy() - error).max()
        loss, usual_loss = log_loss(predicted, actual), log_loss(usual, actual)
        result.measure(
            "predict", "test", f"{outcome} late", log_loss=loss, overall_error=error, worst_decile_error=worst
        )
        result.measure(
            "training rate", "test", f"{outcome} late", log_loss=usual_loss, overall_error=usual[0] - actual.mean()
        )
    result.find("arriving_late", predicted=predicted.mean(), observed=actual.mean(), log_loss=loss, usual=usual_loss)
