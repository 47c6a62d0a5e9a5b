"""Runs independent pieces of a job side by side."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController
from tqdm import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_libraries = cache(ThreadpoolController)  # Finding them takes longer than some of the work.


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item], label: str | None = None) -> list[Result]:
    """On threads, so `work` should spend its time in numba or BLAS. A label shows progress on a terminal."""
    if len(items) == 1:
        return [work(items[0])]
    pool = ThreadPoolExecutor(CORES)
    try:
        with _libraries().limit(limits=1, user_api="blas"):
            results = pool.map(work, items)
            return list(tqdm(results, label, len(items), leave=False, disable=None if label else True))
    finally:
        pool.shutdown(cancel_futures=True)
