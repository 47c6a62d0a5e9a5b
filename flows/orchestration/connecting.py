"""Runs work as Prefect flows, which keep their state in the workspace and send no telemetry."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from knockon.flows.orchestration.tasks import IS_FLOW
from knockon.flows.progress import listening, meanwhile
from knockon.flows.results import Result
from knockon.flows.settings import read_settings
from knockon.warehouse.errors import KnockonError
from knockon.warehouse.store.workspace import Workspace
from knockon.warehouse.workers import Worker


def is_orchestrated(workspace: Workspace) -> bool:
    return bool(os.environ.get("PREFECT_API_URL") or read_settings(workspace).cluster.address)


def as_flow(workspace: Workspace, name: str, work: Callable[[], Result]) -> Result:
    results = []  # Not returned, as Prefect would search every frame in it for futures.
    with prefect_api(workspace):
        from prefect import flow

        def run() -> None:
            results.append(reported(name, work))

        flow(name=name, persist_result=False)(run)()
    return results[0]


def reported(name: str, work: Callable[[], Result]) -> Result:
    """Work as the current flow run: its progress goes to the log, and its findings and failure to an artifact too."""
    from prefect import get_run_logger
    from prefect.artifacts import create_markdown_artifact

    summary = ""
    try:
        with meanwhile(IS_FLOW, True), listening(lambda progress: get_run_logger().info(progress)):
            result = work()
        summary = str(result)
        return result
    except KnockonError as error:
        summary = f"{error.result or ''}\nFailed: {error}".strip()
        raise
    finally:
        get_run_logger().info(summary)
        # Indented, every line is code to Markdown, whatever a file is called.
        text = "\n".join(f"    {line}" for line in summary.splitlines())
        create_markdown_artifact(text, key=f"{name.replace(' ', '-')}-summary")


@contextmanager
def prefect_api(workspace: Workspace, lasting_port: int | None = None) -> Iterator[str]:
    """Use the server in PREFECT_API_URL, or else the one that `serve` runs here, or else start one.

    That is a temporary one, unless it is given a port.
    """
    workspace.create()
    _configure(workspace)
    server, url = Worker("knockon.flows.orchestration.server"), os.environ.get("PREFECT_API_URL")
    url = url or (_served_url(workspace) if lasting_port is None else None)
    place = (os.environ["PREFECT_HOME"], lasting_port or 0, lasting_port is None)
    try:
        if url is None:
            server.start("listen", *place)
        # Both sides take seconds to import.
        import prefect.flow_engine
        from prefect.settings import PREFECT_API_URL, temporary_settings

        url = url or server.ask("listen", *place)
        with temporary_settings({PREFECT_API_URL: url}):
            if (error := prefect.get_client(sync_client=True).api_healthcheck()) is not None:
                raise KnockonError(f"The Prefect server at {url} does not answer ({error}). Check PREFECT_API_URL.")
            try:
                yield url
            finally:
                _flush()
    finally:
        server.stop()


def _flush() -> None:
    """Logs and events are sent in the background, and would be lost with the server."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    for worker in (APILogWorker, EventsWorker):
        worker.drain_all(timeout=10)


def _configure(workspace: Workspace) -> None:
    logging.raiseExceptions = False  # A server whose disk is full refuses logs, and the failure is told once.
    os.environ.setdefault("PREFECT_HOME", str(workspace.private / "prefect"))
    # Failures reach the user as one message.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    os.environ.setdefault("PREFECT_LOGGING_INTERNAL_LEVEL", "CRITICAL")
    os.environ.update(
        PREFECT_SERVER_ANALYTICS_ENABLED="false", PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY="false", DO_NOT_TRACK="1"
    )


def serving_files(workspace: Workspace) -> tuple[FileLock, Path]:
    """The lock that `serve` holds, and the file in which it notes its server's address."""
    return FileLock(workspace.private / "serve.lock", blocking=False), workspace.private / "serve.url"


def _served_url(workspace: Workspace) -> str | None:
    lock, note = serving_files(workspace)
    with suppress(Timeout), lock:
        return None
    return note.read_text() if note.exists() else None
