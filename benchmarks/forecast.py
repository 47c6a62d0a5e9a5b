"""`forecast` on the days after those it learned from, beside a tuned LightGBM that gets all of its inputs.

python benchmarks/forecast.py WORKSPACE LAST_TRAINING_DAY [--without-lightgbm]
"""

import sys
from datetime import date, timedelta
from pathlib import Path

import lightgbm
import numpy as np
import polars as pl
from measuring import knockon, print_table

from knockon.flows.inputs.legs import read_for_training
from knockon.flows.ledger.models import stored_models
from knockon.flows.performing import open_session
from knockon.ml.forecast.backtest import LEADS_H, backtest, outlook_coverage, scores_of
from knockon.ml.forecast.examples import draw_examples, joined, legs_between, outcomes_of
from knockon.ml.forecast.inputs import read_inputs
from knockon.ml.forecast.legs import Cases
from knockon.ml.forecast.model import Model
from knockon.ml.forecast.settings import ForecastSettings
from knockon.ml.scoring import log_loss
from knockon.warehouse.store.workspace import Workspace

TESTED_FLIGHTS = 200_000
CANDIDATES = [
    {"num_leaves": 31, "min_data_in_leaf": 100, "feature_fraction": 0.3},
    {"num_leaves": 127, "min_data_in_leaf": 300, "feature_fraction": 0.2},
    {"num_leaves": 127, "min_data_in_leaf": 300, "feature_fraction": 0.3, "extra_trees": True},
    {"num_leaves": 255, "min_data_in_leaf": 1000, "feature_fraction": 0.3, "extra_trees": True},
]
COMMON = {"learning_rate": 0.08, "max_bin": 63, "lambda_l2": 30, "verbose": -1, "feature_pre_filter": False}
MEDIAN_ROUNDS = 954  # A fifth more than was best on the last training days of 2006.
RULE = "earlier_rule_arrival"


def parts(session, first, last):
    while first <= last:
        end = min(first + timedelta(29), last)
        yield (records := read_for_training(session, first, end)), legs_between(records, first, end)
        first = end + timedelta(1)


def in_time(records, flights):
    return np.array_split(flights[np.argsort(records.legs.due_out[flights])], 3)


def matrix(names, columns, codes, rows):
    unknown = np.full(len(codes), np.nan)
    return np.column_stack([*(np.float32(columns.get(name, unknown)[rows]) for name in names), np.float32(codes[rows])])


class Peer:
    """A classifier and a median regression. Their settings are chosen on the last fifth of the training days."""

    def __init__(self, examples):
        # Cases at other leads than those that are scored would only distract it.
        lead, arrival = -examples.chains.now, examples.outcomes["arrival"]
        rows = np.flatnonzero(~np.isnan(arrival) & (lead >= -30) & (lead <= 600))
        self.names, day = list(examples.columns), examples.places[rows, 0, 0] >> 16
        inputs, is_late = matrix(self.names, examples.columns, examples.codes, rows), day > np.quantile(day, 0.8)
        beyond_rule = arrival[rows] - np.nan_to_num(np.float32(examples.columns[RULE][rows]))
        late_or_not, minutes = (
            lightgbm.Dataset(inputs, target, categorical_feature=[len(self.names)], params=COMMON)
            for target in (arrival[rows] >= 15, beyond_rule)
        )
        early, late = (late_or_not.subset(np.flatnonzero(part)) for part in (~is_late, is_late))
        tried = []
        for candidate in CANDIDATES:
            stop = lightgbm.early_stopping(25, verbose=False)
            model = lightgbm.train(COMMON | candidate | {"objective": "binary"}, early, 800, [late], callbacks=[stop])
            tried.append((*model.best_score["valid_0"].values(), model.best_iteration, candidate))
            print(tried[-1], flush=True)
        _, rounds, best = min(tried, key=lambda each: each[0])
        self.models = [
            lightgbm.train(COMMON | best | {"objective": "binary"}, late_or_not, int(1.2 * rounds)),
            lightgbm.train(COMMON | best | {"objective": "l1"}, minutes, MEDIAN_ROUNDS),
        ]

    def forecast(self, model, records, flights):
        for hours in LEADS_H:
            cases = Cases.of(records.legs, flights, records.legs.due_out[flights] - 60 * hours)
            columns, actual = read_inputs(records, cases, model.upstream), outcomes_of(cases)["arrival"]
            rows = np.flatnonzero(cases.is_asked & ~np.isnan(actual))
            inputs = matrix(self.names, columns, model.names.codes(cases), rows)
            chance, beyond_rule = (each.predict(inputs) for each in self.models)
            error = np.abs(np.nan_to_num(columns[RULE][rows]) + beyond_rule - actual[rows])
            yield pl.DataFrame({"chance": chance, "is_late": actual[rows] >= 15, "error": error}).with_columns(
                hours=hours
            )


def main(workspace, last, with_peer):
    random, tested, peers, hits = np.random.default_rng(0), [], [], []
    print("Training:", knockon(workspace, "forecast", "--to", last), flush=True)
    with open_session(Workspace(workspace)) as session:
        stored = stored_models(session, "forecast training", "", "forecast", last + timedelta(1))[0]
        model = Model.from_bytes(stored.content(session))
        counts = (
            "select min(flight_date), max(flight_date), count(*) filter (flight_date <= ?), count(*) from marts.flights"
        )
        first, end, learned, total = session.query(counts, [last]).row(0)
        rate = min(ForecastSettings().max_cases / learned, 1)
        if with_peer:
            drawn = [
                draw_examples(*part, rate, model.names, model.upstream, random) for part in parts(session, first, last)
            ]
            peer = Peer(joined(drawn))
        for records, flights in parts(session, last + timedelta(1), end):
            sample = random.choice(
                flights, int(len(flights) * min(TESTED_FLIGHTS / (total - learned), 1)), replace=False
            )
            tested += backtest(model, records, sample)
            hits += [outlook_coverage(model, records, part, [model.shared])[0] for part in in_time(records, flights)]
            peers += peer.forecast(model, records, sample) if with_peer else []
    rows = []
    for hours in LEADS_H:
        ours = pl.concat(tested).filter(lead_min=60 * hours)
        scores = scores_of(ours)
        row = {f"{model} {name}": value for model, figures in scores.items() for name, value in figures.items()}
        if with_peer:
            theirs = pl.concat(peers).filter(hours=hours)
            row["lightgbm log_loss"] = log_loss(theirs["chance"].to_numpy(), theirs["is_late"].to_numpy())
            row["lightgbm mae_min"] = theirs["error"].mean()
        rows.append(row)
    print_table(
        ["", *(f"{hours} h" for hours in LEADS_H)], [[name, *(f"{row[name]:.4f}" for row in rows)] for name in rows[0]]
    )
    print(
        f"The outlook's intervals cover {np.divide(*np.sum(hits, axis=0)):.1%} of hours with five departures or more."
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), date.fromisoformat(sys.argv[2]), "--without-lightgbm" not in sys.argv)
