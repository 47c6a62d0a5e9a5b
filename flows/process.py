"""Tunes a process that is knockon's own. The Python API never does this to its caller's."""

import gc
import os
import sys

_M_TOP_PAD, _M_MMAP_THRESHOLD = -2, -3  # From glibc's malloc.h.


def prepare_process() -> None:
    """Comes before the libraries that read the environment are imported."""
    # On a busy machine, OpenMP threads that spin while they wait make training many times slower.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    # Imports make millions of objects and no garbage, so frequent collections only slow them.
    gc.set_threshold(200_000, 20, 20)


def prepare_for_work() -> None:
    _fit_threads()
    _reuse_memory()


def _reuse_memory() -> None:
    """glibc would ask the system anew for each block of a file and each tensor, and clearing those pages is slow."""
    import ctypes

    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_TOP_PAD, 16 << 20)
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)


def _fit_threads() -> None:
    """These libraries count the machine's cores, even in a container that may use only a few."""
    from knockon.ml.parallel import CORES

    if (os.cpu_count() or 1) > CORES:
        for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"):
            os.environ.setdefault(name, str(CORES))
