"""Helper processes, for libraries that take seconds to import or that take over the process which imports them."""

import gc
import logging
import multiprocessing.util
import os
import pkgutil
import signal
import sys
import threading
import time
import traceback
import weakref
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Any

from knockon.warehouse.errors import KnockonError

_ENVIRONMENT = {
    "GX_ANALYTICS_ENABLED": "false",
    "DO_NOT_TRACK": "1",
    "PYTHONSAFEPATH": "1",  # A user's own files in the current folder must not stand in for modules.
    # Trackers clean up the locks of a process that is stopped, and that is no news to the user.
    "PYTHONWARNINGS": "ignore:resource_tracker",
}
_starting = threading.Lock()  # All threads share the environment.
_started: weakref.WeakSet[Worker] = weakref.WeakSet()


class Worker:
    """Calls the functions of one module in a process that stays warm, and that ends when its parent does.

    loky starts it without importing the caller's script, which therefore needs no `__main__` guard.
    """

    def __init__(self, module: str) -> None:
        self._module = module
        self._pool: Any = None

    def start(self, function: str, *arguments: Any) -> None:
        """Unless it is running, have it prepare with this function, and do not wait for that."""
        if self._pool is not None and self._pool._flags.broken:  # It died while it was idle.
            self.stop()
        if self._pool is None:
            from loky import ProcessPoolExecutor

            with _starting, restoring_environment():
                os.environ.update(_ENVIRONMENT)
                self._pool = ProcessPoolExecutor(1, initializer=_settle, initargs=(os.getpid(),))
                self._pool.submit(_call, self._module, function, arguments)
            _started.add(self)
            # A child of multiprocessing, as Prefect makes of a scheduled run, would wait for its own children for ever.
            multiprocessing.util.Finalize(None, self.stop, exitpriority=100)

    def ask(self, function: str, *arguments: Any) -> Any:
        return self.wait(self.send(function, *arguments))

    def send(self, function: str, *arguments: Any) -> Future[Any]:
        with self._stopping_on_a_crash():
            return self._pool.submit(_call, self._module, function, arguments)

    def wait(self, reply: Future[Any]) -> Any:
        with self._stopping_on_a_crash():
            return reply.result()

    @contextmanager
    def _stopping_on_a_crash(self) -> Iterator[None]:
        try:
            yield
        except KnockonError:
            raise
        except BaseException as error:
            self.stop()
            if isinstance(error, Exception):
                raise RuntimeError(
                    f"{self._module} could not run, which says nothing about the data: {error}"
                ) from None
            raise

    def stop(self) -> None:
        pool, self._pool = self._pool, None
        if pool is not None:
            pool.shutdown(kill_workers=True)


def stop_workers() -> None:
    for worker in list(_started):
        worker.stop()


@contextmanager
def restoring_environment() -> Iterator[None]:
    before = dict(os.environ)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update({name: value for name, value in before.items() if os.environ.get(name) != value})


def _settle(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent hears it too, and stops this process.
    logging.raiseExceptions = False  # On a full disk, each line that cannot be logged would print a traceback.
    sys.stdout = sys.stderr
    gc.set_threshold(500_000, 20, 20)  # Imports make millions of objects and no garbage.
    threading.Thread(target=_end_with, args=[parent], daemon=True).start()


def _end_with(parent: int) -> None:
    """Even a parent that is killed must leave no process in its draft."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    os._exit(0)


def _call(module: str, function: str, arguments: tuple[Any, ...]) -> Any:
    try:
        return pkgutil.resolve_name(f"{module}:{function}")(*arguments)
    except KnockonError:
        raise
    except Exception:  # As text, or the parent would have to import the library that raised it.
        raise RuntimeError(traceback.format_exc()) from None
