"""PCMCI on the Gram matrix beside tigramite, on simulated series of 8,904 hours with 6 lags."""

import resource
import time
from collections.abc import Callable
from datetime import datetime, timedelta

import numpy as np
import polars as pl
from measuring import print_table
from tigramite.data_processing import DataFrame
from tigramite.independence_tests.parcorr import ParCorr
from tigramite.pcmci import PCMCI

from knockon.ml.network.job import Recipe, find_network
from knockon.ml.network.pcmci import pcmci
from knockon.ml.network.series import airport_series
from knockon.ml.network.settings import NetworkSettings
from knockon.ml.simulation.series import simulate_series

HOURS = 8904


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def tigramite(values: np.ndarray) -> None:
    limits = dict.fromkeys(("max_conds_dim", "max_conds_py", "max_conds_px"), 3)
    PCMCI(DataFrame(values), ParCorr()).run_pcmci(tau_min=1, tau_max=6, pc_alpha=0.3, **limits)


if __name__ == "__main__":
    values = simulate_series(339, HOURS, 0, seed=101)[0]
    times = pl.datetime_range(datetime(2023, 1, 1), datetime(2023, 1, 1) + timedelta(hours=HOURS - 1), "1h", eager=True)
    slots = pl.DataFrame(values).with_columns(time=times).unpivot(index="time", variable_name="name")
    slots = slots.with_columns(local_time="time", flights=5)
    whole = seconds(lambda: find_network(airport_series(slots, 60), NetworkSettings(), Recipe()))
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    forty = simulate_series(40, HOURS, 0, seed=102)[0]
    ours = min(seconds(lambda: pcmci(forty, 6, 0.3, 3).p_values()) for _ in range(3))
    theirs, twenty = seconds(lambda: tigramite(forty)), seconds(lambda: tigramite(forty[:, :20]))
    print_table(
        ("Work", "knockon", "tigramite", "Ratio"),
        [
            ("PCMCI, 40 series", f"{ours:.2f} s", f"{theirs:.1f} s", f"{theirs / ours:.0f}×"),
            (
                "Default run with placebo, 339 series",
                f"{whole:.1f} s, {memory:.1f} GB",
                f"{twenty:.1f} s for 20",
                f"{twenty / whole:.2f}×",
            ),
        ],
    )
