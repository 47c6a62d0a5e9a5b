"""`copula`: how late a flight will leave and arrive, fitted once to explain and once to predict."""

from collections.abc import Callable

import numpy as np
import polars as pl

from knockon.ml.copula import reporting
from knockon.ml.copula.design import columns_of, evenly
from knockon.ml.copula.likelihood import BINS, bins_of
from knockon.ml.copula.margins import NETWORK_COLUMNS, Margins, choose_margins
from knockon.ml.copula.model import MARGINS
from knockon.ml.copula.ranking import MOST_AT_ONCE, Contest, completed, fits_table
from knockon.ml.copula.scoring import Scorer
from knockon.ml.copula.settings import (
    AS_PUBLISHED,
    EXPLAIN,
    LIVE_PREFIXES,
    PREDICT,
    SCHEDULE_COLUMNS,
    WEATHER,
    CopulaSettings,
)
from knockon.ml.results import JobResult, UnusableInput
from knockon.ml.splits import first_day_after

LEAST_FLIGHTS = 2000
_DAYS_FOR_DAY_CLUSTERS = 30
_PUBLISHED_PENALTY = 0.001  # The paper has none. This much only keeps a term that separates its flights finite.

# Reads these columns of the flights that flew, with their dates, origins and delays, in order of date and origin.
ReadFeatures = Callable[[list[str]], pl.DataFrame]
Say = Callable[[str], None]


def fit_copulas(
    read: ReadFeatures,
    record: Callable[[], pl.DataFrame],
    settings: CopulaSettings,
    as_published: bool,
    seed: int,
    say: Say,
) -> JobResult:
    """`record` reads every flight with weather, as `matched_difference` takes them."""
    result, explain, predict = JobResult(), settings.explain.over(EXPLAIN), settings.predict.over(PREDICT)
    for column in columns_of(predict.used()):
        if column not in SCHEDULE_COLUMNS and not column.startswith(LIVE_PREFIXES):
            raise UnusableInput(
                f"{column} is not known when a flight is due to leave, so [copula.predict] cannot use it."
            )
    say("Reading the flights")
    if as_published:
        train, test = _published_sample(_in_cells(read, columns_of(AS_PUBLISHED.used())), seed)
        scorer = _fit_purpose(
            result, "explain", train, test, Margins.of(train, AS_PUBLISHED), settings, _PUBLISHED_PENALTY, say
        )
        return reporting.add_effects(result, scorer, train, None, seed)
    train, test = _split(read(columns_of([*explain.used(), *predict.used(), *NETWORK_COLUMNS])))
    scorer = _fit_purpose(result, "explain", train, test, Margins.of(train, explain), settings, 1, say)
    reporting.add_effects(result, scorer, train, record(), seed)
    say("Choosing the margins to predict")
    has_own_terms = bool(settings.predict.model_fields_set - {"dependence"})
    margins = choose_margins(result, train, predict, has_own_terms, seed)
    scorer = _fit_purpose(result, "predict", train, test := margins.prepared(test), margins, settings, 1, say)
    reporting.add_predictions(result, scorer, train, test)
    return result


def _in_cells(read: ReadFeatures, columns: list[str]) -> pl.DataFrame:
    """The paper's weather at each end is that of its 5° cell."""
    cells = {f"{end}_cell_{measure}": f"{end}_{measure}" for end in ("origin", "dest") for measure in WEATHER}
    return read([*(column for column in columns if column not in cells.values()), *cells]).rename(cells)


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
    busiest = (
        rows["origin"]
        .value_counts()
        .cast({"origin": pl.String})
        .sort("count", "origin", descending=True)
        .head(67)["origin"]
        .to_list()
    )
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
    margins: Margins,
    settings: CopulaSettings,
    penalty: float,
    say: Say,
) -> Scorer:
    encoder, design = margins.encoder, margins.design
    sample = margins.prepared(evenly(train, MOST_AT_ONCE))
    flights, held_out = (encoder.flights(rows, design.names) for rows in (sample, evenly(test, MOST_AT_ONCE)))
    if any(len(np.unique(bins)) < BINS for bins in flights.bins):
        raise UnusableInput(
            "Some bin of delay has no flight in it, so its threshold cannot be estimated. Load more flights."
        )
    contest = Contest(design, settings, penalty, purpose == "predict", lambda what: say(f"Fitting {what} to {purpose}"))
    tried = contest.ranked(flights, margins.fixed(flights))
    if not tried[0].fit.has_converged:
        raise UnusableInput(f"The margins to {purpose} did not converge. Try fewer terms under [copula.{purpose}].")
    tried = completed(tried, flights, encoder, train if len(sample) < len(train) and purpose == "explain" else None)
    fits = fits_table(tried, flights, held_out)
    result.add("copula_fits", fits.with_columns(purpose=pl.lit(purpose)))
    result.add("copula_coefficients", reporting.coefficients(tried).with_columns(purpose=pl.lit(purpose)))
    best = next(each.fit for each in tried if each.is_selected)
    scorer = Scorer(best.model, best.values.tolist(), encoder, _bin_means(train))
    result.store(purpose, scorer.to_json(), train.select(pl.max("flight_date")).item())
    reporting.describe(result, purpose, fits, design, len(train), held_out)
    return scorer


def _bin_means(train: pl.DataFrame) -> list[list[float]]:
    delays = [train[f"{margin}_lateness_min"].to_numpy() for margin in MARGINS]
    return [
        (np.bincount(bins_of(delay), delay, BINS) / np.bincount(bins_of(delay), minlength=BINS)).tolist()
        for delay in delays
    ]
