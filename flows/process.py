"""Tunes a process that is knockon's own. The Python API never does this to its caller's."""

import gc
import os


def prepare_process() -> None:
    """Comes before the libraries that read the environment are imported."""
    # On a busy machine, OpenMP threads that spin while they wait make training many times slower.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    # Imports make millions of objects and no garbage, so frequent collections only slow them.
    gc.set_threshold(200_000, 20, 20)
