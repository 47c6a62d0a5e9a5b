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

from knockon.ml.copula.design import choose_terms, learn_encoder
from knockon.ml.copula.fitting import fit, standard_errors
from knockon.ml.copula.likelihood import BINS, bins_of
from knockon.ml.copula.margins import NETWORK_COLUMNS
from knockon.ml.copula.model import Flights, Model
from knockon.ml.copula.settings import PREDICT, Terms
from knockon.ml.forecasting.tabular import Columns
from knockon.ml.scoring import log_loss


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
    """It has every column that the network has. Its models of the six bins learn from every fourth flight, to end in minutes."""
    ours = read(
        workspace,
        "select flight_id, flight_date, arrival_late_probability from latest.flight_delay_predictions where split = 'test'",
    )
    train, test = rows.filter(pl.col("flight_date") < ours["flight_date"].min()), ours.join(rows, "flight_id")
    columns = Columns.of(train, NETWORK_COLUMNS)
    inputs, later = (np.hstack(columns.encoded(part), dtype=np.float32) for part in (train, test))

    def boosted(settings: dict, labels: np.ndarray, every: int = 1) -> np.ndarray:
        names = list(range(len(columns.numbers), inputs.shape[1]))
        data = lightgbm.Dataset(inputs[::every], labels[::every], categorical_feature=names)
        return lightgbm.train(settings | {"verbose": -1, "num_leaves": 63, "max_bin": 63}, data, 200).predict(later)

    is_late = (test["arrival_lateness_min"] >= 15).to_numpy()
    chances = boosted({"objective": "binary"}, (train["arrival_lateness_min"] >= 15).to_numpy())
    independent = 0
    for margin in ("departure_lateness_min", "arrival_lateness_min"):
        by_bin = boosted(
            {"objective": "multiclass", "num_class": BINS}, bins_of(train[margin].to_numpy()), len(train) // 10**6 or 1
        )
        independent += np.log(by_bin[np.arange(len(test)), bins_of(test[margin].to_numpy())]).mean()
    joint = read(
        workspace,
        "select held_out_log_likelihood_per_flight from latest.copula_fits where is_selected and purpose = 'predict'",
    )
    print_table(
        ("Held out", "knockon", "LightGBM"),
        [
            (
                "Log loss, arriving late",
                *(f"{log_loss(each, is_late):.4f}" for each in (test["arrival_late_probability"].to_numpy(), chances)),
            ),
            ("Joint log-likelihood; LightGBM's two as independent", f"{joint.item():.3f}", f"{independent:.3f}"),
        ],
    )
    worst = "select outcome, max(abs(predicted_probability - observed_share)) * 100"
    worst += " from latest.copula_calibration group by 1 order by 1"
    print_table(
        ("Late", "Worst decile, points"), [(name, f"{points:.1f}") for name, points in read(workspace, worst).rows()]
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
        f"cluster, {', '.join(NETWORK_COLUMNS)}"
        f" from marts.copula_features where {flown} order by flight_date",
    )
    if "speed" in parts:
        speeds(rows)
    if "accuracy" in parts:
        against_lightgbm(workspace, rows)
