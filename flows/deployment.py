"""The flows that `serve` starts. A work pool can start `knockon.flows.deployment.refresh`."""

from pathlib import Path

from prefect import flow

from knockon.flows.commands.refresh import Delivery, Refresh
from knockon.flows.orchestration.connecting import reported
from knockon.flows.process import prepare_process
from knockon.warehouse.store.failures import watching_refresh
from knockon.warehouse.store.workspace import Workspace


@flow(persist_result=False)
def refresh(workspace: str) -> None:
    """Fetch, load the inbox and run the jobs that this workspace's knockon.toml lists."""
    print(_summary_of(Refresh(), "refresh", workspace), flush=True)


@flow(persist_result=False)
def delivery(workspace: str) -> str:
    """Load what has landed in the inbox, and bring the results up to date."""
    return _summary_of(Delivery(), "delivery", workspace)


def _summary_of(step: Refresh, name: str, workspace: str) -> str:
    prepare_process()
    from knockon.flows.performing import run_alone

    place = Workspace(Path(workspace))
    place.create()
    with watching_refresh(place):
        return str(reported(name, lambda: run_alone(step, place)))
