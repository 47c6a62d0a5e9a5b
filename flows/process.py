"""Tunes a process that is knockon's own. The Python API never does this to its caller's."""

import gc
import os


def prepare_process() -> None:
    """Comes before the libraries that read the environment are imported."""
    # On a busy machine, OpenMP threads that spin while they wait make training many times slower.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    # Imports make millions of objects and no garbage, so frequent collections only slow them.
    gc.set_threshold(200_000, 20, 20)


def fit_threads() -> None:
    """These libraries count the machine's cores, even in a container that may use only a few."""
    from knockon.ml.parallel import CORES

    if (os.cpu_count() or 1) > CORES:
        for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"):
            os.environ.setdefault(name, str(CORES))
