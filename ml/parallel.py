"""Runs independent pieces of a job side by side: on this machine's threads, or on a cluster that the flow supplies."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from functools import cache
from typing import Any

from loky import cpu_count
from threadpoolctl import ThreadpoolController

from knockon.ml.progress import tracked

Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]

CORES: int = cpu_count()  # Within a container's limit.
_libraries = cache(ThreadpoolController)  # Finding them takes longer than some of the work.
CLUSTER: ContextVar[Map | None] = ContextVar("cluster", default=None)


def in_parallel[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], label: str | None = None
) -> list[Result]:
    """On threads, so `work` should spend its time in numba or BLAS. A label shows progress on a terminal."""
    if len(items) == 1:
        return [work(items[0])]
    pool = ThreadPoolExecutor(CORES)
    try:
        with _libraries().limit(limits=1, user_api="blas"):
            results = pool.map(work, items)
            return list(tracked(results, label, len(items)))
    finally:
        pool.shutdown(cancel_futures=True)


def spread[Item, Result](work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Map on the cluster or, without one, an item at a time.

    `work` and each item are copied to the workers, so they hold every input, and results come back only as returned.
    """
    return (CLUSTER.get() or map)(work, items)
