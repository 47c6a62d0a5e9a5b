"""A network run's figures and findings."""

import numpy as np
import polars as pl

from knockon.ml.network.effects import FIGURES
from knockon.ml.network.series import Series
from knockon.ml.results import JobResult

_SHOWN = 5


def summarise(
    result: JobResult, series: Series, method: str, placebo_edges: float | None, routes: pl.DataFrame | None
) -> None:
    edges, noun = result.tables["causal_edges"], "airports" if series.is_airports else "series"
    observed = np.flatnonzero(series.weights.any(axis=1))
    steps = observed[-1] - observed[0] + 1
    length, unit = (round(steps / series.day), "days") if series.has_days else (steps, "steps")
    earlier, result.findings = result.findings, []
    result.find(
        "links", method=method.upper(), links=len(edges), count=series.count, noun=noun, length=length, unit=unit
    )
    result.measure(method, edges=len(edges), placebo_edges=placebo_edges, series=series.count)
    if placebo_edges is None:
        result.find("no_placebo")
    else:
        result.find("placebo", links=placebo_edges)
        if placebo_edges > max(0.1 * len(edges), 2):
            result.find("untrusted")
    if routes is not None and len(edges):
        _compare_with_routes(result, series, method, routes)
    if series.left_out:
        result.find("left_out", count=series.left_out, noun=noun)
    if series.copies:
        result.find("copies", copies=series.copies)
    if series.weather is not None:
        result.find("weather", airports=series.weather.any(axis=(0, 2)).sum())
    if dropped := result.tables["edge_candidates"].filter(dropped_by="shared_cause").height:
        result.find("shared_cause" if series.is_airports else "twins", pairs=dropped)
    if len(edges):
        spreaders = result.tables["network_airports"].filter(pl.col("out_degree") > 0)
        lag = "lag_min" if series.step_min else "lag_steps"
        if series.is_airports:
            top = spreaders.sort("spread_delay_min", descending=True).head(_SHOWN)
            result.find(
                "spreaders",
                minutes=dict(top.select("airport", pl.col("spread_delay_min") / series.observed_days).rows()),
            )
            columns = ["cause", "effect", lag, *FIGURES, *{"carried_delay_min"} & set(edges.columns)]
            result.find("largest_links", edges.head(_SHOWN).select(columns))
        else:
            top = spreaders.sort("out_strength", descending=True).head(_SHOWN)
            result.find("causes", links=dict(top.select("airport", "out_degree").rows()))
            result.find("strongest_links", edges.head(_SHOWN).select("cause", "effect", lag, "strength"))
    result.findings += earlier


def _compare_with_routes(result: JobResult, series: Series, method: str, routes: pl.DataFrame) -> None:
    edges = result.tables["causal_edges"]
    among = routes.filter(pl.col("cause").is_in(series.names), pl.col("effect").is_in(series.names))
    on_route = edges.filter(pl.col("route_flights") > 0).height / len(edges)
    of_all = len(among) / series.count / (series.count - 1)
    result.measure(method, share_on_route=on_route, share_of_pairs_flown=of_all)
    result.find("on_route", share=on_route, share_of_pairs=of_all)
    if on_route <= of_all < 1:
        result.find("off_route")
    carried = edges.filter(pl.col("carried_delay_min") > 0).top_k(1, by="carried_delay_min")
    for link in carried.select("cause", "effect", "carried_delay_min", "lag_min").to_dicts():
        result.find("most_carried", **link)
