"""What a delay network looks like: its airports, its shape beside random graphs, its chains, its direct links."""

import heapq

import networkx as nx
import numpy as np
import polars as pl

from knockon.ml.network.series import Series

RANDOM_GRAPHS = 1000
_CHAINS_A_LENGTH = 20


def as_graph(edges: pl.DataFrame, count: int) -> nx.DiGraph:
    graph = nx.DiGraph()
    graph.add_nodes_from(range(count))
    for cause, effect, strength, lag, minutes in edges.select(
        "cause", "effect", "strength", "lag_steps", "spread_delay_min"
    ).rows():
        graph.add_edge(cause, effect, weight=abs(strength), lag=lag, minutes=minutes or 0)
    return graph


def describe_airports(graph: nx.DiGraph, series: Series, seed: int) -> pl.DataFrame:
    linked = graph.subgraph(node for node, degree in graph.degree if degree).copy()
    communities = sorted(nx.community.louvain_communities(linked, seed=seed), key=lambda members: -len(members))
    community = {node: number for number, members in enumerate(communities, 1) for node in members}
    betweenness = nx.betweenness_centrality(graph)
    flights = np.where(np.isnan(series.values), 0, series.flights)
    return pl.DataFrame(
        {
            "airport": series.names,
            "in_degree": [degree for _, degree in graph.in_degree],
            "out_degree": [degree for _, degree in graph.out_degree],
            "in_strength": [float(total) for _, total in graph.in_degree(weight="weight")],
            "out_strength": [float(total) for _, total in graph.out_degree(weight="weight")],
            "received_delay_min": [float(total) for _, total in graph.in_degree(weight="minutes")]
            if series.is_airports
            else None,
            "spread_delay_min": [float(total) for _, total in graph.out_degree(weight="minutes")]
            if series.is_airports
            else None,
            "betweenness": [betweenness[node] for node in graph],
            "community": pl.Series([community.get(node) for node in graph], dtype=pl.Int32),
            "flights_a_day": series.volume / series.days if series.is_airports else None,
            "mean_delay_min": np.average(np.nan_to_num(series.values), axis=0, weights=flights),
        }
    )


def compare_with_random(graph: nx.DiGraph, random: np.random.Generator) -> pl.DataFrame:
    """Random graphs have the same numbers of airports and edges."""
    count, size = graph.number_of_nodes(), graph.number_of_edges()
    cause, effect = np.array(graph.edges).T
    observed = shape_of(cause, effect, count)
    trials = []
    for _ in range(RANDOM_GRAPHS):
        cause, offset = np.divmod(random.choice(count * (count - 1), size, replace=False), count - 1)
        trials.append(shape_of(cause, (cause + 1 + offset) % count, count))
    chance = np.array(trials)
    return pl.DataFrame(
        {
            "measure": ["density", "reciprocity", "clustering"],
            "value": observed,
            "random_mean": chance.mean(axis=0),
            "random_sd": chance.std(axis=0),
            "p_value": (1 + (chance >= observed).sum(axis=0)) / (1 + RANDOM_GRAPHS),
        }
    )


def shape_of(cause: np.ndarray, effect: np.ndarray, count: int) -> np.ndarray:
    """networkx's density, reciprocity and undirected average clustering, quickly enough for a thousand graphs."""
    directed = np.zeros((count, -(-count // 64) * 64), dtype=bool)
    directed[cause, effect] = True
    is_mutual = directed[effect, cause]
    directed[effect, cause] = True
    neighbours = np.packbits(directed, axis=1).view(np.uint64)
    triangles = np.bitwise_count(neighbours[cause] & neighbours[effect]).sum(axis=1) / (1 + is_mutual)
    closed = np.bincount(cause, triangles, count) + np.bincount(effect, triangles, count)
    degree = np.bitwise_count(neighbours).sum(axis=1).astype(float)
    clustering = closed / np.maximum(degree * (degree - 1), 1)
    return np.array([len(cause) / (count * (count - 1)), is_mutual.mean(), clustering.mean()])


def strongest_chains(graph: nx.DiGraph, series: Series) -> pl.DataFrame:
    """Paths of two to four links, by the product of their strengths. Each length extends the best 500 of the last."""
    paths: list[tuple[float, int, tuple[int, ...]]] = [
        (link["weight"], link["lag"], (cause, effect)) for cause, effect, link in graph.edges(data=True)
    ]
    rows = []
    for links in (2, 3, 4):
        longer = (
            (strength * link["weight"], lag + link["lag"], (*path, onward))
            for strength, lag, path in paths
            for onward, link in graph[path[-1]].items()
            if onward not in path
        )
        paths = heapq.nlargest(500, longer)
        rows += [
            (
                links,
                rank,
                " > ".join(series.names[node] for node in path),
                strength,
                series.step_min and lag * series.step_min,
            )
            for rank, (strength, lag, path) in enumerate(paths[:_CHAINS_A_LENGTH], 1)
        ]
    return pl.DataFrame(rows, ["links", "rank", "chain", "strength", "lag_min"], orient="row")


def indirect_reasons(edges: pl.DataFrame, longest_direct_min: np.ndarray, step_min: float) -> pl.Series:
    """The DTCN paper's rule. A link is direct, and gets null, if its lag is under the flight time plus the cause's mean
    delay, and no path over other such links is quicker."""
    links = edges.select("cause", "effect", "lag_steps").rows()
    quick = nx.DiGraph()
    quick.add_weighted_edges_from(link for link in links if link[2] * step_min < longest_direct_min[link[:2]])
    shortest = dict(nx.all_pairs_dijkstra_path_length(quick))
    reasons = [
        "flight_time"
        if not quick.has_edge(cause, effect)
        else "shorter_path"
        if shortest[cause][effect] < lag
        else None
        for cause, effect, lag in links
    ]
    return pl.Series(reasons, dtype=pl.String)
