"""`network`: which airports pass delay to which, and how fast."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np
import polars as pl

from knockon.ml.network import analysis, pcmci_discovery
from knockon.ml.network.effects import compare_periods, effects_in_minutes
from knockon.ml.network.nonlinear import NonlinearTest, nonlinear_p_values
from knockon.ml.network.placebo import make_placebo, placebo_count
from knockon.ml.network.series import Series
from knockon.ml.network.settings import NetworkSettings
from knockon.ml.network.significance import Discovery, recurrence
from knockon.ml.network.summary import summarise
from knockon.ml.results import JobResult, UnusableInput


@dataclass(frozen=True)
class Recipe:
    method: Literal["pcmci", "dtcn"] = "pcmci"
    as_published: bool = False
    seed: int = 0
    sweep: bool = False
    nonlinear: NonlinearTest | None = None


def find_network(
    series: Series,
    settings: NetworkSettings,
    recipe: Recipe,
    routes: pl.DataFrame | None = None,
    say: Callable[[str], None] = lambda progress: None,
) -> JobResult:
    """The links along which delay spreads, one row per pair, with what was dropped and how far to trust the rest.

    `routes` has the flights and the carried delay of each pair. Discovery never sees them: they are the independent check.
    """
    result = JobResult()
    if shortfall := series.shortfall():
        result.measure(recipe.method, edges=0)
        result.find("too_little_data", shortfall=shortfall)
        return result
    random = np.random.default_rng(recipe.seed)
    say(f"Finding links among {series.count} series with {recipe.method.upper()}")
    run = _run_pcmci if recipe.method == "pcmci" else _run_dtcn
    found, placebo_edges = run(result, series, settings, recipe, say)

    max_lag = settings.max_lag(series.step_min, series.is_airports)
    edges = found.edges.with_columns(
        *effects_in_minutes(series, found.edges, max_lag),
        recurrence=pl.Series(recurrence(found, random), dtype=pl.Float64) if found.evidence is not None else None,
    )
    edges = edges.sort(
        "spread_delay_min", pl.col("strength").abs(), descending=True, nulls_last=True, maintain_order=True
    )
    if recipe.nonlinear:
        say(f"Testing the strongest links with {recipe.nonlinear.upper()}")
        edges = edges.with_columns(nonlinear_p_value=_nonlinear(series, edges, settings, recipe))
    if series.flight_min is not None:
        edges = edges.with_columns(is_direct=_indirect_reasons(series, edges).is_null())

    graph = analysis.as_graph(edges, series.count)
    result.tables["network_airports"] = analysis.describe_airports(graph, series, recipe.seed)
    if len(edges):
        result.tables["network_shape"] = analysis.compare_with_random(graph, random)
        result.tables["network_chains"] = analysis.strongest_chains(graph, series)
    edges = _named(edges, series).with_columns(method=pl.lit(recipe.method))
    if routes is not None:
        edges = edges.join(routes, ["cause", "effect"], "left", maintain_order="left")
        edges = edges.with_columns(pl.col("route_flights").fill_null(0))
    result.tables["causal_edges"] = edges.with_columns(
        period_start_utc=series.time_of(pl.lit(0)), period_end_utc=series.time_of(pl.lit(len(series.values)))
    )
    result.tables["edge_candidates"] = _named(found.pairs.drop_nulls("dropped_by"), series).drop("lag_min")
    summarise(result, series, recipe.method, placebo_edges, routes)
    return result


def find_and_compare(
    before: Series,
    after: Series,
    settings: NetworkSettings,
    recipe: Recipe,
    routes: pl.DataFrame,
    say: Callable[[str], None],
) -> JobResult:
    """The second period's network, and a table of how it differs from the other's."""
    for series in (before, after):
        if shortfall := series.shortfall():
            raise UnusableInput(f"One of the two periods has too little data to compare: {shortfall}.")
    other, result = (find_network(series, settings, recipe, routes, say) for series in (before, after))
    periods = ((before, other.tables["causal_edges"]), (after, result.tables["causal_edges"]))
    changes = compare_periods(*periods, settings.max_lag(after.step_min, after.is_airports))
    result.add("network_changes", changes)
    is_clear = (pl.col("change_lower_per_10_min") > 0) | (pl.col("change_upper_per_10_min") < 0)
    result.find(
        "compared",
        changes.filter(is_clear).head(10),
        links=len(periods[0][1]),
        shared=changes.filter("is_found_before", "is_found_after").height,
        clear=changes.filter(is_clear).height,
        total=len(changes),
    )
    if any(found.kind == "untrusted" for found in other.findings):
        result.find("other_untrusted")
    return result


def _run_pcmci(
    result: JobResult,
    series: Series,
    settings: NetworkSettings,
    recipe: Recipe,
    say: Callable[[str], None],
) -> tuple[Discovery, float | None]:
    discover = pcmci_discovery.discover_as_published if recipe.as_published else pcmci_discovery.discover
    found = discover(series, settings)
    say("Running the placebo")
    lookback = 2 * settings.max_lag(series.step_min, series.is_airports)
    placebo = make_placebo(series, lookback, recipe.seed)
    if recipe.sweep:
        say("Sweeping pc_alpha and parents")
        result.tables["pcmci_sweep"] = _sweep(series, placebo, settings)
    return found, placebo_count(placebo, discover(placebo, settings).edges)


def _run_dtcn(
    result: JobResult,
    series: Series,
    settings: NetworkSettings,
    recipe: Recipe,
    say: Callable[[str], None],
) -> tuple[Discovery, float | None]:
    from knockon.ml.network.dtcn import discovery, forecasting

    if recipe.sweep:
        say("Searching layers and kernel sizes")
        result.tables["dtcn_search"] = search = forecasting.search_size(
            series, settings, recipe.seed, recipe.as_published
        )
        best = search.filter("is_selected").select("layers", "kernel").row(0, named=True)
        settings = settings.model_copy(update={"dtcn": settings.dtcn.model_copy(update=best)})
        result.find("search", **best)

    def discover(data: Series) -> tuple[Discovery, discovery.Fit]:
        found, model = discovery.discover(data, settings, np.random.default_rng(recipe.seed), recipe.as_published)
        if recipe.as_published and data.flight_min is not None:
            found = found.without(_indirect_reasons(data, found.edges))
        if not (recipe.as_published or data.is_airports):
            found = found.without(pcmci_discovery.traces_of_drivers(data, settings, found.edges))
        return found, model

    found, model = discover(series)
    forecasting.add_predictions(result, series, model, settings.dtcn, recipe.seed, recipe.as_published)
    say("Running the placebo")
    placebo = make_placebo(series, model.shape.reach + 1, recipe.seed)
    return found, placebo_count(placebo, discover(placebo)[0].edges)


def _sweep(series: Series, placebo: Series, settings: NetworkSettings) -> pl.DataFrame:
    """The paper's recipe at each pc_alpha and number of parents."""
    grams = [pcmci_discovery.published_gram(data, settings) for data in (series, placebo)]
    rows = []
    for alpha, parents in product((0.05, 0.1, 0.3, 0.5, 0.7, 1.0), range(5)):
        trial = settings.model_copy(update={"pc_alpha": alpha, "max_parents": parents})
        found, by_chance = (pcmci_discovery.discover_as_published(series, trial, gram) for gram in grams)
        airports = len({*found.edges["cause"], *found.edges["effect"]})
        rows.append(
            (alpha, parents, len(found.pairs), len(found.edges), airports, placebo_count(placebo, by_chance.edges))
        )
    names = ["pc_alpha", "max_parents", "first_stage_pairs", "edges", "airports", "placebo_edges"]
    return pl.DataFrame(rows, names, orient="row")


def _nonlinear(series: Series, edges: pl.DataFrame, settings: NetworkSettings, recipe: Recipe) -> pl.Series:
    assert recipe.nonlinear
    values = np.nan_to_num(series.values)
    if not recipe.as_published:
        values = pcmci_discovery.without_shared_causes(series, settings.max_lag(series.step_min, series.is_airports))[0]
    tested = nonlinear_p_values(
        values, series.weights > 0, edges.head(settings.nonlinear_links), recipe.nonlinear, recipe.seed
    )
    return pl.Series(tested + [None] * (len(edges) - len(tested)), dtype=pl.Float64)


def _indirect_reasons(series: Series, edges: pl.DataFrame) -> pl.Series:
    assert series.step_min and series.flight_min is not None
    return analysis.indirect_reasons(
        edges, series.flight_min + np.nanmean(series.values, axis=0)[:, None], series.step_min
    )


def _named(pairs: pl.DataFrame, series: Series) -> pl.DataFrame:
    names = pl.Series(series.names)
    return pairs.with_columns(
        cause=names.gather(pairs["cause"]),
        effect=names.gather(pairs["effect"]),
        lag_min=pl.col("lag_steps") * pl.lit(series.step_min, pl.Float64),
    )
