"""LightGBM, made safe to use beside torch."""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

from knockon.ml.results import UnusableInput

try:
    import lightgbm
except OSError as error:
    raise UnusableInput(
        "LightGBM cannot start without OpenMP. On macOS run `brew install libomp`, and on Debian `apt install libgomp1`."
    ) from error

if sys.platform == "darwin":  # Each library brings its own OpenMP there, and a second thread crashes (pytorch#191933).
    lightgbm.basic._LIB.LGBM_SetMaxThreads(1)

__all__ = ["beside_torch", "lightgbm"]

Boosting = Callable[[int], lightgbm.Booster]  # It is told how many threads it may use.


@contextmanager
def beside_torch() -> Iterator[Callable[[Boosting], Future[lightgbm.Booster]]]:
    """A small network has little use for a second core, so meanwhile torch keeps one, and trees grow on the rest."""
    import torch

    threads, pool = torch.get_num_threads(), ThreadPoolExecutor(1)
    torch.set_num_threads(1)
    try:
        yield lambda boost: pool.submit(boost, max(threads - 1, 1))
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)
