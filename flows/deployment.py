"""The flow that a schedule or a work pool starts: `knockon.flows.deployment.refresh`."""

import os
from pathlib import Path

from prefect import flow

from knockon.flows.options import prepare_process
from knockon.flows.orchestration import reported
from knockon.warehouse.workspace import Workspace


@flow(persist_result=False)
def refresh(workspace: str) -> None:
    """Fetch, load the inbox and run the jobs that this workspace's knockon.toml lists."""
    place = Workspace(Path(workspace))
    prepare_process(place)
    from knockon.flows.refresh import RefreshJob
    from knockon.flows.session import open_session

    with reported("refresh"), open_session(place) as session:
        os.chdir(place.root)  # A worker starts anywhere, and a job's line may name a file.
        RefreshJob.of(place)(session)
