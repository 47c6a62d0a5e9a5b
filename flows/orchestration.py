"""Imports Prefect, set up so that it keeps its state in the workspace and sends no telemetry."""

import os
from collections.abc import Callable
from typing import Any

from knockon.warehouse.workspace import Workspace


def as_flow(workspace: Workspace, name: str, work: Callable[[], None]) -> None:
    """Run `work` as a flow: on the server in PREFECT_API_URL, or else on a temporary one."""
    workspace.create()
    os.environ.setdefault("PREFECT_HOME", str(workspace.private / "prefect"))
    os.environ.setdefault("PREFECT_LOGGING_LEVEL", "CRITICAL")  # Failures reach the user as one message.
    os.environ.setdefault("PREFECT_LOGGING_INTERNAL_LEVEL", "ERROR")
    os.environ.setdefault("PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS", "120")
    os.environ.update(
        PREFECT_SERVER_ALLOW_EPHEMERAL_MODE="true",
        PREFECT_SERVER_ANALYTICS_ENABLED="false",
        PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY="false",
        DO_NOT_TRACK="1",
    )
    from prefect import flow

    def run() -> None:
        work()

    flow(name=name, persist_result=False)(run)()


def as_task(name: str, work: Callable[[], Any]) -> Any:
    """Run `work` as a task of the current flow. Tasks are few and coarse: Prefect's SQLite locks under many."""
    from prefect import task
    from prefect.cache_policies import NO_CACHE

    def run() -> Any:
        return work()

    return task(name=name, cache_policy=NO_CACHE, persist_result=False)(run)()
