"""A network run's figures, and the same in words."""

import numpy as np
import polars as pl

from knockon.ml.network.series import Series
from knockon.ml.results import JobResult

_SHOWN = 5


def summarise(
    result: JobResult, series: Series, method: str, placebo_edges: float | None, routes: pl.DataFrame | None
) -> None:
    edges, noun = result.tables["causal_edges"], "airports" if series.is_airports else "series"
    observed = np.flatnonzero(series.weights.any(axis=1))
    steps = observed[-1] - observed[0] + 1
    length = f"{round(steps / series.day):,} days" if series.has_days else f"{steps:,} steps"
    lines = [f"{method.upper()} found {len(edges):,} links among {series.count} {noun} over {length}."]
    result.measure(method, edges=len(edges), placebo_edges=placebo_edges, series=series.count)
    if placebo_edges is None:
        lines.append("Placebo: the period is too short to move any two series further apart than the model looks back.")
    else:
        lines.append(
            f"Placebo: {placebo_edges:,.0f} links, with each series moved by whole days so that none can be real."
        )
        if placebo_edges > max(0.1 * len(edges), 2):
            lines.append("That is too many to trust this network.")
    if routes is not None and len(edges):
        among = routes.filter(pl.col("cause").is_in(series.names), pl.col("effect").is_in(series.names))
        on_route, of_all = (
            edges.filter(pl.col("route_flights") > 0).height / len(edges),
            len(among) / series.count / (series.count - 1),
        )
        result.measure(method, share_on_route=on_route, share_of_pairs_flown=of_all)
        lines.append(
            f"{on_route:.0%} of the links lie on a flown route, which discovery does not see; of all pairs, {of_all:.0%}."
        )
        if on_route <= of_all < 1:
            lines.append("That is no more than chance, so suspect shared weather or airspace, not aircraft.")
    if series.left_out:
        lines.append(f"Left out for too few values, or values that never vary: {series.left_out} {noun}.")
    if series.weather is not None:
        lines.append(f"Loaded weather is a condition at {series.weather.any(axis=(0, 2)).sum()} airports.")
    if dropped := result.tables["edge_candidates"].filter(dropped_by="shared_cause").height:
        lines.append(
            f"{dropped:,} more pairs move together within the hour, as under one weather, and are not counted."
        )
    if len(edges):
        spreaders = (
            result.tables["network_airports"].filter(pl.col("out_degree") > 0).sort("out_strength", descending=True)
        )
        top = ", ".join(
            f"{name} ({links})" for name, links in spreaders.select("airport", "out_degree").head(_SHOWN).rows()
        )
        lines += [f"Top spreaders, with their links: {top}.", "Strongest links:"]
        lines += [_describe(edge, series) for edge in edges.head(_SHOWN).iter_rows(named=True)]
    result.summary[:0] = lines


def _describe(edge: dict, series: Series) -> str:
    lag = f"{edge['lag_min']:g} min" if series.step_min else f"{edge['lag_steps']} steps"
    text = f"  {edge['cause']} > {edge['effect']} after {lag}, strength {edge['strength']:.2f}"
    if series.is_airports and edge["effect_per_10_min"] is not None:
        text += f"; 10 more minutes bring {edge['effect_per_10_min']:.1f}"
    return text
