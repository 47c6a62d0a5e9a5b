"""What a fitted copula model shows: coefficients, effects, held-out predictions and their calibration."""

import re

import numpy as np
import polars as pl

from knockon.ml.copula.design import Design, evenly
from knockon.ml.copula.likelihood import BINS
from knockon.ml.copula.model import MARGINS, Flights
from knockon.ml.copula.ranking import Tried
from knockon.ml.copula.scoring import LATE, Scorer
from knockon.ml.copula.weather import BAD, WeatherModel, matched_difference
from knockon.ml.results import JobResult
from knockon.ml.scoring import log_loss

FLIGHT_COLUMNS = ("flight_id", "flight_date", "carrier", "flight_number", "origin", "dest")
_EFFECT_SAMPLE, _HISTORY = 5000, 200_000
_LEAST_EXPOSED = 20
_CHANGES = [name.replace("probability", "change") for name in LATE]


def coefficients(tried: list[Tried]) -> pl.DataFrame:
    rows = [
        {
            "family": each.fit.model.family,
            "dependence": each.dependence,
            "is_selected": each.is_selected,
            "equation": equation,
            "term": term,
            "estimate": abs(value) if equation.endswith("_random") else value,
            "standard_error": error,
            "is_shared": len(parameter.places) > 1,
        }
        for each in tried
        if each.errors is not None
        for parameter, value, error in zip(each.fit.model.parameters, each.fit.values, each.errors, strict=True)
        for equation, term in parameter.places
    ]
    return pl.DataFrame(rows)


def add_effects(
    result: JobResult, scorer: Scorer, train: pl.DataFrame, record: pl.DataFrame | None, seed: int
) -> JobResult:
    """The change in the chance of being late, averaged over flights, as each column changes.

    With a `record`, bad weather at an end has its whole effect, beside the matched difference. Otherwise the rest stay.
    """
    history = train.sample(min(len(train), _HISTORY), seed=seed, shuffle=True)
    rows, model = history.head(_EFFECT_SAMPLE), WeatherModel(scorer, history)
    weather = {f"{end}_{measure}": (end, *bad) for end in ("origin", "dest") for measure, bad in BAD.items()}

    def late(**changed: pl.Expr) -> np.ndarray:
        return scorer.score(rows.with_columns(**changed)).select(LATE).to_numpy().mean(axis=0, dtype=float)

    def effect(term: str, change: str, changes: np.ndarray, **more: float | None) -> dict[str, object]:
        return {"term": term, "change": change, **dict(zip(_CHANGES, changes, strict=True)), **more}

    effects, usual = [], late()
    for column in scorer.columns:
        if record is not None and column in weather:
            end, words, is_bad = weather[column]
            # The flights that met it, set beside themselves without it, as the matched difference counts them.
            if len(met := train.filter(is_bad(pl.col(column)))) >= _LEAST_EXPOSED:
                fair = history[column].filter(~is_bad(history[column])).mean()
                met = evenly(met, _EFFECT_SAMPLE)
                bad, good = (model.chances(met, changes) for changes in ({}, {column: pl.lit(fair, pl.Float32)}))
                matched = matched_difference(record, is_bad(pl.col(column)), [end])
                effects.append(effect(column, words, np.array([bad[name] - good[name] for name in LATE]), **matched))
        elif levels := scorer.encoder.levels.get(column):
            base = late(**{column: pl.lit(levels[0])})
            for level in (level for level in levels if f"{column}={level}" in scorer.names):
                effects.append(
                    effect(f"{column}={level}", f"in place of {levels[0]}", late(**{column: pl.lit(level)}) - base)
                )
        elif "_cell_" not in column and (step := float(f"{history[column].cast(pl.Float64).std() or 0:.2g}")):
            effects.append(effect(column, f"{step:g} more", late(**{column: pl.col(column) + step}) - usual))
    table = pl.DataFrame(effects, infer_schema_length=None)
    result.add("copula_effects", table.with_columns(purpose=pl.lit("explain")))
    if effects:
        points = (pl.col("^.*_change$") * 100).name.replace("_change", "_points")
        ranked = table.with_columns(points).sort(pl.col("arrival_late_change").abs(), descending=True)
        is_weather = pl.col("term").is_in(list(weather)) & (record is not None)
        # The unknown share only stands in for missing weather.
        others = ranked.filter(~is_weather, pl.col("term") != "route_unknown_share")
        result.find("effects", others.select("term", "change", points="arrival_late_points").head(4))
        if len(shown := ranked.filter(is_weather)):
            result.find("weather", shown.select("change", "^.*_points$", end=pl.col("term").str.split("_").list[0]))
    return result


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
    weather = [name for name in dropped if re.search("_mph|_mm|thunderstorm_pct|visibility_mi|unknown_share", name)]
    if len(weather) >= 4 and not any(name.endswith("_mph") for name in design.names):
        result.find("no_weather")
        dropped = {name: reason for name, reason in dropped.items() if name not in weather}
    if dropped:
        result.find("dropped_terms", terms=dropped)


def add_predictions(result: JobResult, scorer: Scorer, train: pl.DataFrame, test: pl.DataFrame) -> None:
    scores = scorer.score(test)
    result.add(
        "flight_delay_predictions",
        test.select(*FLIGHT_COLUMNS, split=pl.lit("test")).cast({pl.Categorical: pl.String}).hstack(scores),
    )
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
