"""Taxi-out forecasts at the ten busiest airports; then one model for 88 simulated pairs beside a model for each.

python benchmarks/taxi.py WORKSPACE_WITH_A_YEAR_OF_FLIGHTS
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
import torch
from measuring import busiest_airports, knockon, print_table, read

from knockon.ml.forecasting.forecaster import Plan, fit_forecaster
from knockon.ml.forecasting.networks import Network
from knockon.ml.taxi.job import prepare
from knockon.ml.taxi.settings import TaxiSettings

MODELS = {
    "60 min": ("default", "cnn_gru", "lightgbm", "hour_median", "persistence"),
    "each flight": ("default", "lightgbm", "hour_median", "unimpeded"),
}
METRICS = """
    select slice, model, name, value from latest.metrics join latest.runs using (run_id)
    where job = 'taxi' and subject = '{}' and split = 'test'
"""
EVERY = 11
FEATURES = "from marts.taxi_features where airport = '{}' and slice_min = 60"


def accuracy(workspace: Path) -> None:
    rows = []
    for airport in busiest_airports(workspace):
        cost = knockon(workspace, "taxi", "--airport", airport)
        found = {row[:3]: row[3] for row in read(workspace, METRICS.format(airport)).rows()}
        figures = [found[part, model, "mae_min"] for part, models in MODELS.items() for model in models]
        rows.append((airport, *figures, *(found[part, "default", "coverage"] for part in MODELS), cost.seconds))
    rows.append(("Mean", *np.mean([row[1:] for row in rows], axis=0)))
    headings = [f"{model}, {part}" for part, models in MODELS.items() for model in models]
    headings += [*(f"Coverage, {part}" for part in MODELS), "Seconds"]
    print_table(("MAE, min", *headings), [(airport, *(f"{x:.3f}" for x in row)) for airport, *row in rows])


def pairs(features: pl.DataFrame) -> None:
    _, _, training, later, test_start = prepare(features, 60, is_hindsight=False)
    validation, test = later.between(0, test_start), later.between(test_start, np.inf)
    start = time.process_time()
    shared = fit_forecaster(
        training, validation, Plan(["cnn_gru"], TaxiSettings().epochs, has_trees=False), lambda _: None
    )
    ours, start = time.process_time() - start, time.process_time()
    separate, scale = test.usual.copy(), shared.scales["target"][0]
    # Every pair would take a quarter of an hour, and the time goes by the batch.
    members = np.unique(training.member)[::EVERY]
    for member in members:  # The same network, with the paper's 100 epochs in batches of 32.
        own, network = training.take(training.member == member), Network("cnn_gru", **shared.shape)
        inputs, change = shared.inputs(own), torch.tensor((own.target - own.usual) / scale, dtype=torch.float32)
        optimiser = torch.optim.Adam(network.parameters())
        for rows in (rows for _ in range(100) for rows in torch.randperm(len(own)).split(32)):
            optimiser.zero_grad()
            misses = network(*(tensor[rows] for tensor in inputs))[0] - change[rows]
            misses[~change[rows].isnan()].abs().mean().backward()
            optimiser.step()
        is_own = test.member == member
        separate[is_own] += network.eval()(*shared.inputs(test.take(is_own)))[0].detach().numpy() * scale
    batches = -(-np.bincount(training.member) // 32)
    theirs, is_tried = (
        (time.process_time() - start) * batches.sum() / batches[members].sum(),
        np.isin(test.member, members),
    )
    errors = [
        f"{np.nanmean(np.abs(p - test.target)[is_tried]):.2f}" for p in (shared.predict(test)["cnn_gru"], separate)
    ]
    print_table(
        ("CNN-GRU on 88 simulated pairs", "CPU seconds", "MAE, min"),
        [
            ("One model", f"{ours:.0f}", errors[0]),
            (f"One each, scaled from every {EVERY}th pair", f"{theirs:.0f}", errors[1]),
        ],
    )


if __name__ == "__main__":
    accuracy(Path(sys.argv[1]))
    with tempfile.TemporaryDirectory() as scratch:
        knockon(Path(scratch), "simulate", "surface", "--out", Path(scratch, "files"), "--seed", 301)
        knockon(Path(scratch), "load", Path(scratch, "files"))
        pairs(read(Path(scratch), FEATURES.format("PVG")))
