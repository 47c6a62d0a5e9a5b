"""Runs work as Prefect flows, which keep their state in the workspace and send no telemetry."""

import logging
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from knockon.warehouse.errors import UserError
from knockon.warehouse.workers import Worker
from knockon.warehouse.workspace import Workspace


def as_flow(workspace: Workspace, name: str, work: Callable[[], None]) -> None:
    with prefect_api(workspace):
        from prefect import flow

        def run() -> None:
            with reported(name):
                work()

        flow(name=name, persist_result=False)(run)()


def as_task(name: str, work: Callable[[], Any]) -> Any:
    """Run `work` as a task of the current flow. Tasks are few and coarse: Prefect's SQLite locks under many."""
    from prefect import task
    from prefect.cache_policies import NO_CACHE

    def run() -> Any:
        return work()

    return task(name=re.sub(r"[/%&<>]", " ", name), cache_policy=NO_CACHE, persist_result=False)(run)()


@contextmanager
def reported(name: str) -> Iterator[None]:
    """Send what is said to the current flow run's log, and its summaries and failure to an artifact."""
    from prefect import get_run_logger
    from prefect.artifacts import create_markdown_artifact

    lines: list[str] = []

    class Forward(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            get_run_logger().info(record.getMessage())
            lines.extend([record.getMessage()] * (record.levelno >= logging.INFO))

    log, handler = logging.getLogger("knockon"), Forward()
    log.addHandler(handler)
    try:
        yield
    except UserError as error:
        lines.append(f"Failed: {error}")
        raise
    finally:
        log.removeHandler(handler)
        # Indented, every line is code to Markdown, whatever a file is called.
        text = "\n".join(f"    {line}" for line in "\n".join(lines).splitlines())
        create_markdown_artifact(text, key=f"{name}-summary")


@contextmanager
def prefect_api(workspace: Workspace, lasting_port: int | None = None) -> Iterator[str]:
    """Use the server in PREFECT_API_URL, or else the one that `serve` runs here, or else start one.

    That is a temporary one, unless it is given a port.
    """
    workspace.create()
    _configure(workspace)
    server, url = Worker("knockon.flows.prefect_server"), os.environ.get("PREFECT_API_URL")
    url = url or (_served_url(workspace) if lasting_port is None else None)
    try:
        if url is None:
            server.start(folder=os.environ["PREFECT_HOME"], port=lasting_port or 0, is_temporary=lasting_port is None)
        # Both sides take seconds to import.
        import prefect.flow_engine
        from prefect.settings import PREFECT_API_URL, temporary_settings

        if url is None:
            reply = server.ask()
            if "refusal" in reply:
                raise UserError(reply["refusal"])
            url = reply["url"]
        with temporary_settings({PREFECT_API_URL: url}):
            if (error := prefect.get_client(sync_client=True).api_healthcheck()) is not None:
                raise UserError(f"The Prefect server at {url} does not answer ({error}). Check PREFECT_API_URL.")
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
    os.environ.setdefault(
        "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL"
    )  # Failures reach the user as one message.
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
