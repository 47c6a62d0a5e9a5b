"""Runs work as Prefect flows, which keep their state in the workspace and send no telemetry."""

import logging
import os
import secrets
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from filelock import FileLock, Timeout

from knockon.flows.orchestration.tasks import IS_FLOW
from knockon.flows.progress import listening, meanwhile
from knockon.flows.results import Result
from knockon.flows.settings import read_settings
from knockon.warehouse.errors import KnockonError
from knockon.warehouse.store.workspace import Workspace
from knockon.warehouse.workers import Worker, restoring_environment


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

    That is a temporary one, unless it is given a port. Either wants the workspace's secret.
    """
    workspace.create()
    with restoring_environment():
        _configure(workspace)
        server, url = Worker("knockon.flows.orchestration.server"), os.environ.get("PREFECT_API_URL")
        secret = None if url else os.environ.get("PREFECT_SERVER_API_AUTH_STRING") or workspace_secret(workspace)
        url = url or (_served_url(workspace) if lasting_port is None else None)
        place = (os.environ["PREFECT_HOME"], lasting_port or 0, lasting_port is None, secret)
        try:
            if url is None:
                server.start("listen", *place)
            # Both sides take seconds to import.
            import prefect.flow_engine
            from prefect.settings import temporary_settings

            url = url or server.ask("listen", *place)
            if secret:
                os.environ["PREFECT_API_AUTH_STRING"] = secret  # For the processes that `serve` starts.
            with temporary_settings({"api.url": url, "api.auth_string": secret} if secret else {"api.url": url}):
                _check_access(prefect.get_client(sync_client=True), url)
                try:
                    yield url
                finally:
                    if answers(url):
                        _flush()
        finally:
            server.stop()


def _check_access(client: Any, url: str) -> None:
    import httpx

    if (error := client.api_healthcheck()) is not None:
        raise KnockonError(f"The Prefect server at {url} does not answer ({error}). Check PREFECT_API_URL.")
    try:
        client.hello()
    except httpx.HTTPStatusError as refusal:
        if refusal.response.status_code == 401:
            raise KnockonError(f"The Prefect server at {url} wants its password, in PREFECT_API_AUTH_STRING.") from None


def answers(url: str) -> bool:
    """Whether anything listens there. A server on loopback that is only busy still takes the connection."""
    parts = urlsplit(url)
    if parts.hostname not in ("127.0.0.1", "localhost"):
        return True  # Another machine's server has its own keeper, and may be behind a proxy.
    try:
        socket.create_connection((parts.hostname, parts.port or 80), timeout=5).close()
    except ConnectionError:
        return False
    except TimeoutError:
        pass
    return True


def secret_file(workspace: Workspace) -> Path:
    return workspace.private / "serve.secret"


def workspace_secret(workspace: Workspace) -> str:
    """In the form that Prefect wants. One that others could read, as in a copied workspace, is replaced."""
    file = secret_file(workspace)
    with FileLock(workspace.private / "secret.lock"):
        is_private = file.exists() and (os.name != "posix" or not file.stat().st_mode & 0o077)
        if not (is_private and (secret := file.read_text().strip())):
            file.unlink(missing_ok=True)
            file.touch(0o600, exist_ok=False)
            file.write_text((secret := f"knockon:{secrets.token_urlsafe(24)}") + "\n")
    return secret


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
    return url if note.exists() and answers(url := note.read_text()) else None
