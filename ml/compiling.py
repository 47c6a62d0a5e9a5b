"""Compiles numba kernels, and keeps their machine code where the flow says."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

CACHE_FOLDER: ContextVar[str] = ContextVar("cache_folder", default="")


@contextmanager
def caching_there() -> Iterator[None]:
    """For kernels that are defined meanwhile. To set numba's own NUMBA_CACHE_DIR would move the caller's kernels too."""
    import numba

    chosen = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = chosen or CACHE_FOLDER.get()
    try:
        yield
    finally:
        numba.config.CACHE_DIR = chosen


def compiled(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    import numba

    return caching_there()(numba.njit(cache=True, nogil=True, **options))
