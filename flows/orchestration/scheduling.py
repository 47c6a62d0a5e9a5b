"""Keeps the refresh's schedule, in a process of its own: without its server, Prefect's runner takes minutes to give up."""

import hashlib
import multiprocessing
import os
import re
import signal
import time
from concurrent import futures
from contextlib import suppress

from knockon.flows.orchestration.connecting import answers
from knockon.warehouse.errors import MachineError
from knockon.warehouse.store.workspace import Workspace
from knockon.warehouse.workers import Worker

_PATIENCE_S = 20


def keep_schedule(workspace: Workspace, api_url: str, cron: str, timezone: str) -> None:
    """Until it is interrupted, or the server is gone."""
    worker = Worker(__name__)
    try:
        worker.start("prepare", api_url)
        process = worker.ask("prepare", api_url)
        running = worker.send("run", workspace, cron, timezone)
        try:
            while not running.done() and answers(api_url):
                time.sleep(0.5)
        except KeyboardInterrupt:
            with suppress(OSError):
                os.kill(process, signal.SIGTERM)  # It pauses the schedule, and tells the server how its runs ended.
            futures.wait([running], _PATIENCE_S)
            return
        if not answers(api_url):
            raise MachineError("Prefect's server has died, so `serve` has stopped. Start it again.")
        try:
            worker.wait(running)
        except RuntimeError as error:
            raise MachineError(f"The schedule has stopped: {str(error).strip().splitlines()[-1]}") from error
    finally:
        worker.stop()


def prepare(api_url: str) -> int:
    os.environ["PREFECT_API_URL"] = api_url
    multiprocessing.set_start_method("spawn", force=True)  # Its children would be told of loky's, and not know it.
    return os.getpid()


def run(workspace: Workspace, cron: str, timezone: str) -> None:
    from prefect.schedules import Cron
    from prefect.types.entrypoint import EntrypointType

    from knockon.flows.deployment import refresh

    with suppress(SystemExit):
        refresh.serve(
            _deployment_name(workspace),
            schedule=Cron(cron, timezone=timezone),
            parameters={"workspace": str(workspace.root)},
            limit=1,
            print_starting_message=False,
            entrypoint_type=EntrypointType.MODULE_PATH,
        )


def _deployment_name(workspace: Workspace) -> str:
    """Workspaces that share a server and a folder name must not share a deployment."""
    return (
        f"{re.sub(r'[^A-Za-z0-9_]+', '-', workspace.root.name)}-{hashlib.sha256(bytes(workspace.root)).hexdigest()[:6]}"
    )
