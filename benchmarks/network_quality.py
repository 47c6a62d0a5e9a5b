"""F1 on planted links, beside tigramite's defaults and, where it is installed, delaynet. All data is simulated."""

import contextlib
import io
import json
import tempfile
from importlib.util import find_spec
from itertools import product
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
from measuring import knockon, print_table
from tigramite.data_processing import DataFrame
from tigramite.independence_tests.parcorr import ParCorr
from tigramite.pcmci import PCMCI

from knockon.ml.network.job import Recipe, find_network
from knockon.ml.network.series import general_series
from knockon.ml.network.settings import NetworkSettings
from knockon.ml.simulation.series import simulate_returns, simulate_series

Links = set[tuple[str, str]]
SMALL = 12
METHODS = ("pcmci", "dtcn")


def score(found: Links | None, truth: Links) -> str:
    if found is None:
        return "not run"
    return f"{2 * len(found & truth) / (len(found) + len(truth)):.2f}" if truth else f"{len(found)} links"


def peers(wide: pl.DataFrame) -> list[Links | None]:
    if wide.width > SMALL:  # tigramite's defaults take many minutes beyond this.
        return [None, None]

    def links(is_link: np.ndarray) -> Links:
        return {(wide.columns[a], wide.columns[b]) for a, b in zip(*np.nonzero(is_link), strict=True) if a != b}

    values = wide.to_numpy()
    graph = PCMCI(DataFrame(values), ParCorr()).run_pcmci(tau_min=1, tau_max=6)["graph"]
    if find_spec("delaynet") is None:
        return [links((graph == "-->").any(axis=2)), None]
    import delaynet

    with contextlib.redirect_stdout(io.StringIO()):
        p_values, _ = delaynet.reconstruct_network(values, "granger causality", lag_steps=6)
    return [links((graph == "-->").any(axis=2)), links(p_values < 0.05)]


def on_flights(folder: Path, *options: object) -> list[str]:
    knockon(folder, "simulate", "network", "--out", folder / "files", "--days", 180, *options)
    knockon(folder, "load", folder / "files")
    for method in METHODS:
        knockon(folder, "network", "--method", method)
    truth = {(link["cause"], link["effect"]) for link in json.loads((folder / "files/true_links.json").read_text())}
    with duckdb.connect(folder / "warehouse.duckdb", read_only=True) as connection:
        edges = "select cause, effect from latest.causal_edges where method = ?"
        ours = [set(connection.execute(edges, [method]).fetchall()) for method in METHODS]
        slots = connection.sql("from marts.delay_series").pl()
    wide = slots.pivot("airport", index="slot_start_utc", values="mean_delay_min").sort("slot_start_utc")
    wide = wide.upsample("slot_start_utc", every="1h").drop("slot_start_utc").fill_null(0)
    return [score(found, truth) for found in ours + peers(wide)]


def on_series(values: np.ndarray, links: set[tuple[int, int]]) -> list[str]:
    wide = pl.DataFrame(values)
    results = [find_network(general_series(wide, None), NetworkSettings(), Recipe(method)) for method in METHODS]
    ours = [set(result.tables["causal_edges"].select("cause", "effect").rows()) for result in results]
    return [score(found, {(wide.columns[a], wide.columns[b]) for a, b in links}) for found in ours + peers(wide)]


if __name__ == "__main__":
    rows = []
    for seed, (airports, switch) in enumerate(product((40, SMALL), ("--propagation", "--no-propagation")), 201):
        with tempfile.TemporaryDirectory() as scratch:
            rows.append(
                (
                    f"{airports} airports, {switch}",
                    seed,
                    *on_flights(Path(scratch), "--airports", airports, "--seed", seed, switch),
                )
            )
    for seed, (count, drivers) in enumerate(product((40, SMALL), (0, 3)), 405):
        rows.append(
            (
                f"{count} series, {drivers} hidden drivers",
                seed,
                *on_series(*simulate_series(count, 3000, drivers, seed)),
            )
        )
    for seed in range(501, 504):
        values, links = simulate_returns(25, 4000, 20, seed)
        rows.append(("25 series, 3 strong factors", seed, *on_series(values, links)))
        cause = values[:, min(links)[0]]
        twin = cause + np.random.default_rng(seed).normal(0, 0.05 * cause.std(), len(cause))
        rows.append(("The same, and a twin of a cause", seed, *on_series(np.column_stack([values, twin]), links)))
    print_table(("Simulated data", "Seed", "PCMCI", "DTCN", "tigramite's defaults", "delaynet, Granger"), rows)
