"""`copula`: how late a flight will leave and arrive, fitted once to explain and once to predict."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl
from scipy.special import chdtrc

from knockon.ml.copula import reporting
from knockon.ml.copula.design import Design, choose_terms, columns_of, learn_encoder
from knockon.ml.copula.families import INDEPENDENT
from knockon.ml.copula.fitting import Fit, fit
from knockon.ml.copula.likelihood import BINS, bins_of
from knockon.ml.copula.model import MARGINS, Flights, Model
from knockon.ml.copula.scoring import Scorer
from knockon.ml.copula.settings import (
    AS_PUBLISHED,
    EXPLAIN,
    LIVE_PREFIXES,
    PREDICT,
    SCHEDULE_COLUMNS,
    CopulaSettings,
    Terms,
)
from knockon.ml.parallel import spread
from knockon.ml.results import JobResult, UnusableInput
from knockon.ml.splits import first_day_after

LEAST_FLIGHTS = 2000
_DAYS_FOR_DAY_CLUSTERS = 30
_FLIGHTS_FOR_PRODUCTS = 50_000  # With fewer, the default's product terms learn mostly noise.
_RANKING_SAMPLE = 100_000

# Reads these columns of the flights that flew, with their dates, origins and delays, in order of date and origin.
ReadFeatures = Callable[[list[str]], pl.DataFrame]


@dataclass(frozen=True)
class _Tried:
    fit: Fit
    dependence: str  # `none`, `separate` (nor any shared coefficient), `constant` or `varying`.
    ranking: Fit  # The same, before it was refined on all flights.


def fit_copulas(
    read: ReadFeatures, settings: CopulaSettings, as_published: bool, seed: int, say: Callable[[str], None]
) -> JobResult:
    result = JobResult()
    purposes = {"explain": settings.explain.over(EXPLAIN), "predict": settings.predict.over(PREDICT)}
    for column in columns_of(purposes["predict"].used()):
        if column not in SCHEDULE_COLUMNS and not column.startswith(LIVE_PREFIXES):
            raise UnusableInput(
                f"{column} is not known when a flight is due to leave, so [copula.predict] cannot use it."
            )
    for purpose, terms in ({"explain": AS_PUBLISHED} if as_published else purposes).items():
        say(f"Reading the flights to {purpose}")
        rows = read(columns_of([*terms.used(), "departure_period"]))
        train, test = _published_sample(rows, seed) if as_published else _split(rows)
        del rows
        if purpose == "predict" and len(train) < _FLIGHTS_FOR_PRODUCTS:
            terms = settings.predict.over(PREDICT.without_products())
        _fit_purpose(result, purpose, train, test, terms, settings, seed, say)
    return result


def _split(rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The last fifth of the days are held out."""
    days = rows["flight_date"].n_unique()
    if len(rows) < LEAST_FLIGHTS or days < 2:
        raise UnusableInput(
            f"It takes {LEAST_FLIGHTS:,} flights with both delays over 2 days, and there are {len(rows):,} over {days}."
        )
    key = ["flight_date"] if days >= _DAYS_FOR_DAY_CLUSTERS else ["flight_date", "origin"]
    rows = rows.with_columns(cluster=pl.struct(key).rle_id().cast(pl.Int32))
    cut = int((rows["flight_date"] < first_day_after(rows["flight_date"], 0.8)).sum())
    return rows.head(cut), rows.slice(cut)


def _published_sample(rows: pl.DataFrame, seed: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """200 random flights from each of the 67 busiest airports, and another 100 to validate."""
    busiest = rows["origin"].value_counts().sort("count", "origin", descending=True).head(67)["origin"].to_list()
    rows = rows.filter(pl.col("origin").is_in(busiest), pl.col("dest").is_in(busiest)).sample(
        fraction=1, shuffle=True, seed=seed
    )
    rows = rows.with_columns(place=pl.int_range(pl.len()).over("origin"), cluster=pl.int_range(pl.len())).filter(
        pl.col("place") < 300
    )
    if len(rows) < LEAST_FLIGHTS:
        raise UnusableInput(
            f"It takes {LEAST_FLIGHTS:,} flights, and the paper's sample of this data has {len(rows):,}."
        )
    return rows.filter(pl.col("place") % 3 < 2), rows.filter(pl.col("place") % 3 == 2)


def _fit_purpose(
    result: JobResult,
    purpose: str,
    train: pl.DataFrame,
    test: pl.DataFrame,
    terms: Terms,
    settings: CopulaSettings,
    seed: int,
    say: Callable[[str], None],
) -> None:
    encoder = learn_encoder(train, terms.used())
    design = choose_terms(train, terms, encoder)
    flights, held_out = encoder.flights(train, design.names), encoder.flights(test, design.names)
    if any(len(np.unique(bins)) < BINS for bins in flights.bins):
        raise UnusableInput(
            "Some bin of delay has no flight in it, so its threshold cannot be estimated. Load more flights."
        )
    tried = _try_families(
        flights, design, settings, purpose == "predict", lambda family: say(f"Fitting {family} to {purpose}")
    )
    converged = [each for each in tried if each.fit.has_converged]
    if not tried[0].fit.has_converged:
        raise UnusableInput(f"The margins to {purpose} did not converge. Try fewer terms under [copula.{purpose}].")
    best = min(converged, key=lambda each: each.fit.bic)
    fits = _fits_table(tried, best, flights, held_out)
    result.add("copula_fits", fits.with_columns(purpose=pl.lit(purpose)))
    for each in (each for each in converged if each is best or each is tried[0]):
        labels = {
            "purpose": purpose,
            "family": each.fit.model.family,
            "dependence": each.dependence,
            "is_selected": each is best,
        }
        result.add(
            "copula_coefficients",
            reporting.coefficients(each.fit, flights).with_columns(**{k: pl.lit(v) for k, v in labels.items()}),
        )
    scorer = Scorer(best.fit.model, best.fit.values.tolist(), encoder, _bin_means(train))
    result.store(purpose, scorer.to_json(), train.select(pl.max("flight_date")).item())
    reporting.describe(result, purpose, fits, design, len(train), held_out)
    result.add("copula_effects", reporting.average_effects(scorer, train, seed).with_columns(purpose=pl.lit(purpose)))
    if purpose == "predict":
        reporting.add_predictions(result, scorer, train, test)
    else:
        reporting.describe_effects(result)


def _try_families(
    flights: Flights, design: Design, settings: CopulaSettings, holds_margins: bool, say: Callable[[str], None]
) -> list[_Tried]:
    """Of very many flights, a sample estimates each model and all of them judge it. The best is then fitted on all.

    A joint fit bends the margins to suit the copula. Where each margin's own chances matter most, they are held.
    """
    sample = flights if len(flights) <= 3 * _RANKING_SAMPLE else flights.sample(_RANKING_SAMPLE)

    def judged(own: Fit, dependence: str) -> _Tried:
        if sample is not flights:
            own = replace(own, log_likelihood=own.model.evaluate(own.values, flights)[0], flights=len(flights))
        return _Tried(own, dependence, own)

    def held(model: Model) -> Fit | None:
        return tried[margins].fit if holds_margins and model.family != INDEPENDENT else None

    say("independent margins")
    separate, tied = (design.model(INDEPENDENT, shares=shares, draws=settings.draws) for shares in (False, True))
    tried: list[_Tried] = [judged(fit(separate, sample), "separate")]
    if tied != separate:
        tried.append(judged(fit(tied, sample, tried[0].fit), "none"))
    margins: int = len(tried) - 1
    fit_family = partial(_fit_family, design, sample, tried[margins].fit, holds_margins, settings.draws, say)
    for fits in spread(fit_family, settings.families):
        tried += [judged(own, dependence) for dependence, own in fits.items()]
    if sample is not flights:
        say("the best on all flights")
        best = min(range(len(tried)), key=lambda index: (not tried[index].fit.has_converged, tried[index].fit.bic))
        for index in sorted({0, margins * holds_margins, best}):
            start_fit = tried[index].fit
            tried[index] = replace(tried[index], fit=fit(start_fit.model, flights, start_fit, held(start_fit.model)))
    return tried


def _fit_family(
    design: Design,
    flights: Flights,
    margins: Fit,
    holds_margins: bool,
    draws: int,
    say: Callable[[str], None],
    family: str,
) -> dict[str, Fit]:
    say(family)
    held = margins if holds_margins else None
    fits = {"constant": fit(design.model(family, draws=draws), flights, margins, held)}
    if len(design.equations["dependence"]) > 1:
        start = fits["constant"] if fits["constant"].has_converged else margins
        fits["varying"] = fit(design.model(family, varies=True, draws=draws), flights, start, held)
    return fits


def _fits_table(tried: list[_Tried], best: _Tried, flights: Flights, held_out: Flights) -> pl.DataFrame:
    """A fit that did not converge is listed as such, without figures."""
    rows, sample = [], flights.sample(20_000)
    independent = [each.ranking for each in tried if each.fit.model.family == INDEPENDENT]
    for position, each in enumerate(tried):
        own = each.fit
        row = {
            "family": own.model.family,
            "dependence": each.dependence,
            "parameters": len(own.values),
            "flights": own.flights,
        }
        row |= {"has_converged": own.has_converged, "is_selected": each is best}
        row["is_from_sample"] = len(flights) > 3 * _RANKING_SAMPLE and own is each.ranking
        if own.has_converged:
            tau = own.model.tau(own.values, sample)
            row |= {"log_likelihood": own.log_likelihood, "bic": own.bic, "kendall_tau": tau.mean()}
            row |= {"kendall_tau_low": np.quantile(tau, 0.05), "kendall_tau_high": np.quantile(tau, 0.95)}
            row["held_out_log_likelihood_per_flight"] = own.model.evaluate(own.values, held_out)[0] / len(held_out)
            # Each is tested against the model that it extends, or for shared coefficients, restricts.
            other = {"none": independent[0], "constant": independent[-1], "varying": tried[position - 1].ranking}.get(
                each.dependence
            )
            if other is not None and other.has_converged and (freedom := len(own.values) - len(other.values)):
                statistic = max(2 * (each.ranking.log_likelihood - other.log_likelihood) * np.sign(freedom), 0)
                row |= {
                    "likelihood_ratio": float(statistic),
                    "likelihood_ratio_p_value": chdtrc(abs(freedom), statistic),
                }
        rows.append(row)
    return pl.DataFrame(rows, infer_schema_length=None)


def _bin_means(train: pl.DataFrame) -> list[list[float]]:
    delays = [train[f"{margin}_lateness_min"].to_numpy() for margin in MARGINS]
    return [
        (np.bincount(bins_of(delay), delay, BINS) / np.bincount(bins_of(delay), minlength=BINS)).tolist()
        for delay in delays
    ]
