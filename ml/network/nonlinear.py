"""tigramite's nonlinear tests, on the few links that are worth their cost."""

from typing import Literal

import numpy as np
import polars as pl

from knockon.ml.compiling import caching_there
from knockon.ml.network.series import lagged
from knockon.ml.progress import tracked

NonlinearTest = Literal["cmiknn", "gpdc"]
_SAMPLES = {"cmiknn": 1500, "gpdc": 600}


@caching_there()  # dcor compiles kernels as it is imported.
def nonlinear_p_values(
    values: np.ndarray, is_observed: np.ndarray, links: pl.DataFrame, test: NonlinearTest, seed: int
) -> list[float | None]:
    """Each link at its lag, given the step before at both ends, on a sample of the steps where both have a value."""
    if test == "cmiknn":
        from tigramite.independence_tests.cmiknn import CMIknn

        tester = CMIknn(significance="shuffle_test", sig_samples=200, sig_blocklength=1, knn=0.05, seed=seed)
    else:
        from tigramite.independence_tests.gpdc import GPDC

        tester = GPDC(significance="analytic", sig_samples=500, seed=seed)
    random = np.random.default_rng(seed)
    p_values: list[float | None] = []
    rows = links.select("cause", "effect", "lag_steps").rows()
    for cause, effect, lag in tracked(rows, "Nonlinear tests", len(rows)):
        steps = np.flatnonzero(lagged(is_observed[:, cause], lag) & is_observed[:, effect])
        steps = np.sort(random.permutation(steps)[: _SAMPLES[test]])
        if len(steps) < 50:
            p_values.append(None)
            continue
        x, y = lagged(values[:, cause], lag), values[:, effect]
        conditions = np.column_stack([lagged(x, 1), lagged(y, 1)])[steps]
        conditions = conditions[:, conditions.std(axis=0) > 0]
        p_values.append(
            float(tester.run_test_raw(x[steps, None], y[steps, None], conditions if conditions.size else None)[1])
        )
    return p_values
