"""Trains on the first days, scores on the last, and then learns from those too."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl

from knockon.ml.forecast.backtest import LEADS_H, OUTCOMES, backtest, outlook_coverage, scores_of
from knockon.ml.forecast.conditions import Upstream
from knockon.ml.forecast.examples import draw_examples, joined, legs_between
from knockon.ml.forecast.fitting import fit_model, serving_the_rule
from knockon.ml.forecast.inputs import Records
from knockon.ml.forecast.model import Names, Shared
from knockon.ml.forecast.settings import ForecastSettings
from knockon.ml.progress import tracked
from knockon.ml.results import JobResult, UnusableInput
from knockon.ml.splits import first_day_after

Read = Callable[[date, date], Records]
_LEAST_FLIGHTS = 200
_ENOUGH_CASES, _ENOUGH_HOURS = 40_000, 100
_WIDENINGS = (1, 3, 8)
_TESTED_SHARE = 0.1  # Of `max_cases`.
_DAYS_A_PART, _CASES_A_PART = 45, 125_000


def train_forecast(
    days: pl.DataFrame,
    names: Names,
    read: Read,
    find_upstream: Callable[[date, date], Upstream],
    settings: ForecastSettings,
    seed: int,
    say: Callable[[str], None],
) -> JobResult:
    """`days` has each `flight_date` in order, with its count of `flights`."""
    total = _flights(days)
    if len(days) < 2 or total < _LEAST_FLIGHTS:
        raise UnusableInput(
            f"A forecast learns from at least 2 finished days and {_LEAST_FLIGHTS} flights, and there are {len(days)} and "
            f"{total:,}. Load earlier days."
        )
    is_tested = pl.col("flight_date") >= first_day_after(days["flight_date"], 0.7)
    early, late, random = days.filter(~is_tested), days.filter(is_tested), np.random.default_rng(seed)
    upstream = find_upstream(early["flight_date"][0], early["flight_date"][-1])
    rate = min(max(total, min(_ENOUGH_CASES, 10 * total)), settings.max_cases) / total

    def parts(days: pl.DataFrame, label: str) -> Iterator[tuple[Records, np.ndarray]]:
        """A few weeks at a time, so that memory does not grow with the days."""
        count = max(len(days) // _DAYS_A_PART, int(rate * _flights(days)) // _CASES_A_PART) + 1
        spans = [span for span in np.array_split(days["flight_date"].to_numpy(), count) if len(span)]
        for first, last in tracked((span[[0, -1]].tolist() for span in spans), label, len(spans)):
            yield (records := read(first, last)), legs_between(records, first, last)

    say(f"Learning from {len(early)} days")
    examples = joined([draw_examples(*part, rate, names, upstream, random) for part in parts(early, "Reading")])
    model = fit_model(examples, names, upstream, seed)
    say(f"Scoring on the {len(late)} days after them")
    tested: list[pl.DataFrame] = []
    share, more = min(_TESTED_SHARE * settings.max_cases / _flights(late), 1), []
    covered = np.zeros((len(_WIDENINGS), 2))
    for records, flights in parts(late, "Scoring"):
        tested += backtest(model, records, random.choice(flights, max(int(share * len(flights)), 1), replace=False))
        covered += outlook_coverage(model, records, flights, [_widened(model.shared, times) for times in _WIDENINGS])
        more.append(draw_examples(records, flights, rate, names, upstream, random))
    result = _scored(pl.concat(tested), late)
    say("Learning from those days too")
    model = fit_model(examples := joined([examples, *more]), names, upstream, seed, model)
    if _loses_to_the_rule(pl.concat(tested)):
        model = serving_the_rule(model, examples)
        result.find("rule_won")
    if covered[0, 1] >= _ENOUGH_HOURS:
        times = np.interp(0.8, np.maximum.accumulate(covered[:, 0] / covered[:, 1]), _WIDENINGS)
        model = replace(model, shared=_widened(model.shared, float(times)))
    result.store("forecast", model.to_bytes(), days["flight_date"][-1])
    return result


def _loses_to_the_rule(tested: pl.DataFrame) -> bool:
    flown = tested.drop_nulls(["arrival", "arrival_delay_min"])
    own, rule = flown.select(
        (pl.col("arrival_delay_min", "rule_arrival_delay_min") - pl.col("arrival")).abs().sum()
    ).row(0)
    return own > rule


def _flights(days: pl.DataFrame) -> int:
    return int(days["flights"].sum())


def _widened(shared: Shared, times: float) -> Shared:
    """Bad hours are worse than a mean correlation says, so the outlook's intervals are set by the held-out days."""
    return [[share * min(times, 0.8 / max(sum(pair), 1e-3)) for share in pair] for pair in shared]


def _scored(tested: pl.DataFrame, late: pl.DataFrame) -> JobResult:
    result, shown = JobResult({"flight_forecasts": tested.drop(OUTCOMES).with_columns(split=pl.lit("test"))}), []
    for hours in LEADS_H:
        scores = scores_of(tested.filter(lead_min=60 * hours))
        for model, figures in scores.items():
            result.measure(model, "test", f"{hours} h", **figures)
        baselines = {f"{model}_{name}": value for model in ("rule", "usual") for name, value in scores[model].items()}
        shown.append({"lead_h": hours} | scores["default"] | baselines)
    result.find(
        "scores",
        pl.DataFrame(shown),
        first=late["flight_date"][0],
        last=late["flight_date"][-1],
    )
    if "mae_min" in (at_3_hours := shown[LEADS_H.index(3)]):
        result.find_first("error", mae_min=at_3_hours["mae_min"], rule_mae_min=at_3_hours["rule_mae_min"])
    return result
