"""Sends the pieces that jobs spread to a Dask cluster. Each piece carries its inputs, so workers need no shared disk."""

import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from knockon.flows.progress import meanwhile
from knockon.flows.settings import ClusterSettings
from knockon.ml.parallel import CLUSTER
from knockon.warehouse.digests import code_digest
from knockon.warehouse.errors import MachineError, PassingError


@contextmanager
def using_cluster(settings: ClusterSettings) -> Iterator[None]:
    """Connects when the first piece is spread, so a load, or a refresh with nothing new, works while the cluster is down."""
    with ExitStack() as stack:
        if settings.address is not None:
            client = cache(lambda: _connect(settings, stack))
            stack.enter_context(meanwhile(CLUSTER, lambda work, items: _map(client, settings, work, items)))
        yield


def _connect(settings: ClusterSettings, stack: ExitStack) -> Any:
    from prefect_dask import DaskTaskRunner

    runner = stack.enter_context(DaskTaskRunner(address=settings.address, client_kwargs={"timeout": settings.wait_s}))
    try:
        runner.client.wait_for_workers(1, settings.wait_s)
    except (OSError, ValueError) as error:
        raise PassingError(f"No worker of the Dask cluster at {settings.address} can be reached: {error}") from error
    digests = runner.client.run(_workers_code, on_error="return")
    if others := [worker for worker, digest in digests.items() if digest != code_digest()]:
        raise MachineError(
            f"Install this version of knockon on the Dask workers {', '.join(others)}, and restart them."
        )
    return runner.client


def _workers_code() -> str:
    return code_digest()


def _map(
    connect: Callable[[], Any], settings: ClusterSettings, work: Callable[[Any], Any], items: Iterable[Any]
) -> Iterator[Any]:
    """Results in order. Items are drawn only as workers come free, so that not all of them are in memory at once."""
    pending: deque[Any] = deque()
    shared, most_pending = None, 0
    try:
        for item in items:
            client = connect()
            # Inputs go in the task, not by `scatter`: the scheduler can then repeat the task if its worker dies.
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                if shared is None:
                    shared, most_pending = (
                        client.submit(_Sealed(work).open, pure=False),
                        2 * sum(client.nthreads().values()),
                    )
                pending.append(client.submit(_run, shared, _Sealed(item), pure=False))
            if len(pending) > most_pending:
                yield _result(client, settings, pending.popleft())
        while pending:
            yield _result(connect(), settings, pending.popleft())
    finally:
        for future in pending:
            future.cancel()


class _Sealed:
    """Keeps Dask from looking for tasks and keys inside an input."""

    def __init__(self, content: Any) -> None:
        self._content = content

    def open(self) -> Any:
        return self._content


def _run(work: Callable[[Any], Any], item: _Sealed) -> Any:
    return work(item.open())


def _result(client: Any, settings: ClusterSettings, future: Any) -> Any:
    from distributed import KilledWorker
    from distributed.client import FutureCancelledError

    try:
        while True:
            try:
                return future.result(timeout=settings.wait_s)
            except TimeoutError:
                client.wait_for_workers(1, settings.wait_s)
    except (KilledWorker, FutureCancelledError, OSError) as error:
        raise PassingError(f"The Dask cluster at {settings.address} could not finish the work: {error}") from error
