"""`boarding`: simulates six strategies, and forecasts a boarding's end from its first minutes."""

import time
from collections.abc import Callable

import numpy as np
import polars as pl
import torch

from knockon.ml.boarding.cabin import OBSERVATIONS, STEP_S, STEPS, STRATEGIES, simulate
from knockon.ml.forecasting.training import Tensors, train
from knockon.ml.results import JobResult

PAPER_ERROR_S = 60
_MOST_TRAINING_RUNS = 36_000
_NOISE_SD = 0.5


class _Forecaster(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.lstm, self.head = (
            torch.nn.LSTM(len(OBSERVATIONS) + len(STRATEGIES), 32, batch_first=True),
            torch.nn.Linear(32, 1),
        )

    def forward(self, seen: torch.Tensor) -> torch.Tensor:
        """After each step, how far the end will be from its strategy's mean."""
        return self.head(self.lstm(seen)[0])[..., 0]


def run_boarding(runs: int, seed: int, say: Callable[[str], None]) -> JobResult:
    say(f"Simulating {runs * len(STRATEGIES):,} boardings")
    result, start = JobResult(), time.perf_counter()
    ends, seen = (
        np.stack(part, axis=1) for part in zip(*(simulate(name, runs, seed) for name in STRATEGIES), strict=True)
    )
    result.measure("simulation", runs=ends.size, duration_s=time.perf_counter() - start)
    # Runs × strategies. Runs are independent, so the first 60% train, 10% validate and the rest test.
    validation, test = runs * 6 // 10, runs * 7 // 10
    means, scale = ends[:validation].mean(axis=0), ends[:validation].std(axis=0).mean()
    seen = (seen - seen[:validation].mean(axis=0)) / np.maximum(seen[:validation].std(axis=0), 0.5)
    strategy = np.broadcast_to(np.eye(len(STRATEGIES), dtype=np.float32)[:, None], (*seen.shape[:3], len(STRATEGIES)))
    inputs = torch.from_numpy(np.concatenate([seen, strategy], axis=3))
    targets = torch.tensor((ends - means) / scale, dtype=torch.float32)

    def part(first: int, end: int, most: int) -> Tensors:
        return [tensor[first:end].flatten(0, 1)[:most] for tensor in (inputs, targets)]

    def loss(model: torch.nn.Module, batch: Tensors) -> torch.Tensor:
        return (model(batch[0]) - batch[1][:, None]).abs().mean()

    say("Training the LSTM")
    model = train(
        _Forecaster,
        loss,
        part(0, validation, _MOST_TRAINING_RUNS),
        part(validation, test, 6000),
        epochs=4,
        seed=seed,
        batch=128,
    )
    generator, rows = torch.Generator().manual_seed(seed), []
    for share in (0, 0.25, 0.5):
        for index, name in enumerate(STRATEGIES):
            trial = inputs[test:, index].clone()
            is_hit = torch.rand((len(trial), 1, 1), generator=generator) < share
            trial[..., : len(OBSERVATIONS)] += (
                is_hit * _NOISE_SD * torch.randn((*trial.shape[:2], len(OBSERVATIONS)), generator=generator)
            )
            with torch.no_grad():
                misses = (model(trial) - targets[test:, index, None]).abs().mean(dim=0).numpy() * scale
            plain = np.abs(ends[test:, index] - means[index]).mean()
            rows += [(name, share, (step + 1) * STEP_S, float(misses[step]), plain) for step in range(STEPS)]
    errors = pl.DataFrame(rows, ["strategy", "noise_share", "seen_s", "mae_s", "strategy_mean_mae_s"], orient="row")
    result.add("boarding_errors", errors.with_columns(paper_mae_s=PAPER_ERROR_S, is_simulated=True))
    low, high = np.quantile(ends, [0.1, 0.9], axis=0)
    times = {
        "strategy": STRATEGIES,
        "runs": runs,
        "mean_s": ends.mean(axis=0),
        "sd_s": ends.std(axis=0),
        "low_s": low,
        "high_s": high,
    }
    result.add("boarding_strategies", pl.DataFrame(times).with_columns(is_simulated=True))
    ranked = result.tables["boarding_strategies"].select("strategy", "mean_s", "sd_s").sort("mean_s")
    (best, least_s, _), (worst, most_s, _) = ranked.row(0), ranked.row(-1)
    result.find("range", best=best, least_min=least_s / 60, worst=worst, most_min=most_s / 60)
    result.find("strategies", ranked, runs=runs)
    overall = (
        errors.filter(noise_share=0)
        .group_by("seen_s")
        .agg(pl.col("mae_s", "strategy_mean_mae_s").mean())
        .sort("seen_s")
    )
    shown = overall.filter(pl.col("seen_s").is_in([100, 200, 400, 600])).select("seen_s", "mae_s")
    for seconds, error in shown.rows():
        result.measure("lstm", "test", f"{seconds} s", mae_s=error)
    plain = overall["strategy_mean_mae_s"][0]
    result.measure("strategy mean", "test", None, mae_s=plain)
    result.find("errors", shown)
    result.find("baselines", mean_mae_s=plain, paper_mae_s=PAPER_ERROR_S)
    return result
