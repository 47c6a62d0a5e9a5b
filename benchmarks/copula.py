"""The copula model beside statsmodels' OrderedModel and LightGBM.

python benchmarks/copula.py WORKSPACE_WITH_A_YEAR_OF_FLIGHTS [accuracy] [speed]
"""

import resource
import sys
import time
from pathlib import Path

import lightgbm
import numpy as np
import polars as pl
from measuring import knockon, print_table, read
from statsmodels.miscmodels.ordinal_model import OrderedModel

from knockon.ml.copula.design import choose_terms, columns_of, learn_encoder
from knockon.ml.copula.fitting import fit, standard_errors
from knockon.ml.copula.model import Flights, Model
from knockon.ml.copula.settings import PREDICT, Terms
from knockon.ml.scoring import log_loss

COLUMNS = columns_of(PREDICT.used())


def timed_fit(model: Model, flights: Flights) -> tuple[float, float]:
    start = time.perf_counter()
    fitted = fit(model, flights)
    standard_errors(fitted, flights)
    assert fitted.has_converged
    return time.perf_counter() - start, fitted.log_likelihood


def speeds(rows: pl.DataFrame) -> None:
    terms = Terms(
        departure=[*PREDICT.departure, "season"],
        arrival=[*PREDICT.arrival, "season"],
        dependence=["season", "ln(distance_mi)"],
    )
    encoder = learn_encoder(rows, terms.used())
    design = choose_terms(rows, terms, encoder)
    for margin in ("departure", "arrival"):
        design.equations[margin] = design.equations[margin][:41]
    flights = encoder.flights(rows, design.names)
    joint = timed_fit(design.model("joe", varies=True), flights)[0]
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    sample = flights.sample(100_000)
    margin = Model(
        "independent", tuple(p for p in design.model("independent").parameters if p.places[0][0].startswith("dep")), 1
    )
    ours, likelihood = timed_fit(margin, sample)
    inputs = sample.terms[[sample.names.index(name) for name in design.equations["departure"][1:]]].T.astype(float)
    start = time.perf_counter()
    theirs = OrderedModel(sample.bins[0], (inputs - inputs.mean(axis=0)) / inputs.std(axis=0), distr="logit").fit(
        method="bfgs", disp=False
    )
    peer = time.perf_counter() - start
    print_table(
        ("Work", "knockon", "OrderedModel", "Log-likelihoods"),
        [
            (
                f"One margin, 100,000 flights, {inputs.shape[1]} terms",
                f"{ours:.2f} s",
                f"{peer:.0f} s ({peer / ours:.0f}×)",
                f"{likelihood:.1f}, {theirs.llf:.1f}",
            ),
            (f"Joe, {len(flights):,} flights", f"{joint:.0f} s, {memory:.1f} GB", "", ""),
        ],
    )


def against_lightgbm(workspace: Path, rows: pl.DataFrame) -> None:
    ours = read(
        workspace,
        "select flight_id, flight_date, arrival_late_probability from latest.flight_delay_predictions where split = 'test'",
    )
    train, test = rows.filter(pl.col("flight_date") < ours["flight_date"].min()), ours.join(rows, "flight_id")
    words = [column for column in COLUMNS if rows[column].dtype == pl.String]

    def inputs(part: pl.DataFrame) -> np.ndarray:
        codes = [
            pl.col(column).cast(pl.Enum(sorted(rows[column].drop_nulls().unique()))).to_physical() for column in words
        ]
        return part.select(COLUMNS).with_columns(codes).cast(pl.Float32).to_numpy()

    data = lightgbm.Dataset(
        inputs(train),
        (train["arrival_lateness_min"] >= 15).to_numpy(),
        categorical_feature=[*map(COLUMNS.index, words)],
    )
    chances = lightgbm.train({"objective": "binary", "verbose": -1}, data, 200).predict(inputs(test))
    is_late = (test["arrival_lateness_min"] >= 15).to_numpy()
    mine, theirs = log_loss(test["arrival_late_probability"].to_numpy(), is_late), log_loss(chances, is_late)
    print_table(
        ("Held-out log loss, arriving late", "LightGBM", "Gap"),
        [(f"{mine:.4f}", f"{theirs:.4f}", f"{mine / theirs - 1:+.1%}")],
    )


if __name__ == "__main__":
    workspace = Path(sys.argv[1])
    parts = sys.argv[2:] or ["accuracy", "speed"]
    if "accuracy" in parts:
        command = knockon(workspace, "copula")
        print(f"knockon copula: {command}\n{command.output}")
        print(knockon(workspace, "sql", "from latest.metrics where model ~ 'explain.*|predict'").output, flush=True)
    flown = "departure_lateness_min is not null and arrival_lateness_min is not null"
    rows = read(
        workspace,
        "select flight_id, flight_date, season, columns('lateness_min$'), flight_date - date '1970-01-01' as "
        f"cluster, {', '.join(COLUMNS)}"
        f" from marts.copula_features where {flown} order by flight_date",
    )
    if "speed" in parts:
        speeds(rows)
    if "accuracy" in parts:
        against_lightgbm(workspace, rows)
