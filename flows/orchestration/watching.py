"""Refreshes as soon as a delivery lands in the inbox, in a process that stays warm."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from knockon.flows.orchestration.connecting import answers
from knockon.flows.process import prepare_process
from knockon.warehouse.errors import KnockonError
from knockon.warehouse.store.workspace import Workspace
from knockon.warehouse.workers import Worker

_LOOK_EVERY_S = 0.25


@contextmanager
def watching_inbox(workspace: Workspace, api_url: str) -> Iterator[None]:
    """It starts with what has landed since the last refresh."""
    from knockon.flows.loading.inbox import inbox_stamps

    worker, stopped = Worker(__name__), threading.Event()

    def watch() -> None:
        handled: dict[Path, str] = {}
        worker.start("prepare", api_url)
        while not stopped.wait(_LOOK_EVERY_S):
            try:
                if (stamps := inbox_stamps(workspace)).items() - handled.items():
                    handled = stamps
                    worker.start("prepare", api_url)  # Again, if it has died.
                    print(worker.ask("deliver", str(workspace.root)), flush=True)
            except (KnockonError, RuntimeError, OSError) as error:
                if not stopped.is_set() and answers(api_url):
                    print(error, file=sys.stderr, flush=True)
                    stopped.wait(5)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        stopped.set()
        worker.stop()


def prepare(api_url: str) -> None:
    from importlib import import_module

    from knockon.warehouse.validation import start_validator

    prepare_process()
    os.environ["PREFECT_API_URL"] = api_url
    start_validator()
    for module in ("flows.deployment", "flows.performing", "flows.loading.inbox", "ml.forecast.issuing"):
        import_module(f"knockon.{module}")


def deliver(root: str) -> str:
    from knockon.flows.deployment import delivery

    try:
        return delivery(root)
    except KnockonError as error:
        raise KnockonError(f"{error.result or ''}\n{error}".strip()) from None
