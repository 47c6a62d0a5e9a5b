"""The twin paper's checks and explanations, for the default model's departure delay on the test days."""

from dataclasses import replace

import numpy as np
import polars as pl
from scipy import stats

from knockon.ml.forecasting.forecaster import DEFAULT, Forecaster, classes_of
from knockon.ml.forecasting.samples import Samples
from knockon.ml.twin.inputs import GROUPS, MEASURES, PAST_COLUMNS, borrowing, with_demand_times

_SAMPLES = 600
_NOISE_SD = 0.5
_GRANGER_LAGS = 4


def examine(forecaster: Forecaster, training: Samples, test: Samples, seed: int) -> dict[str, pl.DataFrame]:
    random = np.random.default_rng(seed)
    some = test.take(np.sort(random.permutation(len(test))[:_SAMPLES]))
    # A group that never varies, such as weather that is not loaded, has nothing to explain.
    groups = [
        group
        for group in GROUPS
        if not _is_same(borrowing(some, some.take(random.permutation(len(some))), group), some)
    ]
    explanations = [
        *_importance(forecaster, some, groups, random),
        *_sobol(forecaster, some, groups, random),
        *_granger(training),
    ]
    return {
        "twin_robustness": _robustness(forecaster, some, random),
        "twin_explanations": pl.DataFrame(
            explanations, ["method", "input", "value", "p_value"], orient="row", infer_schema_length=None
        ),
    }


def class_scores(forecaster: Forecaster, test: Samples) -> dict[str, np.ndarray]:
    """Each model's share of slots put in the right class of delay, by measure."""
    chosen = {kind: chances.argmax(axis=3) for kind, chances in forecaster.class_chances(test).items()}
    actual, chosen["hour_median"] = classes_of(test.target), classes_of(test.usual)
    return {
        name: (classes == actual).sum(axis=(0, 1)) / np.maximum((actual >= 0).sum(axis=(0, 1)), 1)
        for name, classes in chosen.items()
    }


def _is_same(a: Samples, b: Samples) -> bool:
    return all(
        np.array_equal(getattr(a, name), getattr(b, name), equal_nan=True) for name in ("past", "ahead", "demand")
    )


def _robustness(forecaster: Forecaster, samples: Samples, random: np.random.Generator) -> pl.DataFrame:
    def noisy(share: float) -> Samples:
        is_hit = random.random((len(samples), 1, 1)) < share
        arrays = {}
        for name in ("past", "ahead", "demand"):
            values, spread = getattr(samples, name), np.nan_to_num(forecaster.scales[name][1], posinf=0)
            arrays[name] = (values + is_hit * random.normal(0, _NOISE_SD, values.shape) * spread).astype(np.float32)
        return replace(samples, **arrays)

    trials = {
        "as observed": samples,
        "noise on 25%": noisy(0.25),
        "noise on 50%": noisy(0.5),
        "demand down 90%": with_demand_times(samples, 0.1, 0.1),
    }
    rows = []
    for check, trial in trials.items():
        predicted = forecaster.predict(trial)[DEFAULT]
        for index, measure in enumerate(MEASURES):
            is_known = ~np.isnan(samples.target[..., index])
            own, actual = predicted[..., index][is_known], samples.target[..., index][is_known]
            if len(own):  # Nothing happened under the collapse, so it has no error.
                rows.append(
                    (check, measure, own.mean(), None if check.startswith("demand") else np.abs(own - actual).mean())
                )
    return pl.DataFrame(rows, ["check_name", "measure", "mean_predicted_min", "mae_min"], orient="row")


def _importance(
    forecaster: Forecaster, samples: Samples, groups: list[str], random: np.random.Generator
) -> list[tuple]:
    def error(trial: Samples) -> float:
        return float(np.nanmean(np.abs(forecaster.predict_default(trial, 0) - samples.target[..., 0])))

    usual, donors = error(samples), samples.take(random.permutation(len(samples)))
    return [
        ("permutation importance", group, error(borrowing(samples, donors, group)) - usual, None) for group in groups
    ]


def _sobol(forecaster: Forecaster, samples: Samples, groups: list[str], random: np.random.Generator) -> list[tuple]:
    """A factor picks the sample that lends a group its values, so groups are varied independently of each other."""
    factors = ["time of day", *groups]

    def mean_forecast(picks: np.ndarray) -> np.ndarray:
        rows = np.minimum((picks * len(samples)).astype(int), len(samples) - 1)
        mixed = samples.take(rows[0])
        for group, own in zip(groups, rows[1:], strict=True):
            mixed = borrowing(mixed, samples.take(own), group)
        return forecaster.predict_default(mixed, 0).mean(axis=1)

    indices = stats.sobol_indices(func=mean_forecast, n=256, dists=[stats.uniform()] * len(factors), rng=random)
    orders = {"sobol first order": indices.first_order, "sobol total": indices.total_order}
    return [
        (method, factor, float(value), None)
        for method, values in orders.items()
        for factor, value in zip(factors, np.atleast_1d(values), strict=True)
    ]


def _granger(training: Samples) -> list[tuple]:
    """Whether each input's past helps to predict the delay of the flights that leave next, beyond that delay's own past."""
    from statsmodels.tools.sm_exceptions import InfeasibleTestError
    from statsmodels.tsa.stattools import grangercausalitytests

    newest = (
        pl.DataFrame(training.past[:, -1], PAST_COLUMNS, orient="row")
        .with_columns(demand=training.demand[:, 0, 2])
        .fill_nan(None)
    )
    # The daily cycle would pass for a cause.
    anomalies = newest.select((pl.all() - pl.all().mean().over(pl.Series(training.usual[:, 0, 0]))).fill_null(0))
    rows = []
    for name in anomalies.columns[1:]:
        try:
            tests = grangercausalitytests(anomalies.select(PAST_COLUMNS[0], name).to_numpy(), [_GRANGER_LAGS])
        except InfeasibleTestError:  # It never varies.
            continue
        statistic, p_value, *_ = tests[_GRANGER_LAGS][0]["ssr_ftest"]
        rows.append(("granger F", name, float(statistic), float(p_value)))
    return rows
