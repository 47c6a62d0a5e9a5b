"""The flow that a schedule or a work pool starts: `knockon.flows.deployment.refresh`."""

import os
from pathlib import Path

from prefect import flow

from knockon.flows.commands.refresh import Refresh
from knockon.flows.orchestration.connecting import reported
from knockon.flows.process import prepare_process
from knockon.warehouse.store.workspace import Workspace


@flow(persist_result=False)
def refresh(workspace: str) -> None:
    """Fetch, load the inbox and run the jobs that this workspace's knockon.toml lists."""
    prepare_process()
    from knockon.flows.performing import run_alone

    place = Workspace(Path(workspace))
    place.create()
    os.chdir(place.root)  # A worker starts anywhere, and a job's line may name a file.
    print(reported("refresh", lambda: run_alone(Refresh(), place)), flush=True)
