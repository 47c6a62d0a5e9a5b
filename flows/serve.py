"""`serve`: refreshes on the schedule in knockon.toml, until it is stopped."""

import hashlib
import re

from filelock import Timeout

from knockon.flows.orchestration import prefect_api, serving_files
from knockon.flows.refresh import RefreshJob
from knockon.flows.settings import read_settings, write_starter_settings
from knockon.warehouse.errors import UserError
from knockon.warehouse.workspace import Workspace


def serve_refresh(workspace: Workspace, port: int) -> None:
    RefreshJob.of(workspace)  # A mistyped job is named now, not at the first run.
    workspace.create()
    write_starter_settings(workspace)
    settings, (lock, note) = read_settings(workspace).refresh, serving_files(workspace)
    try:
        lock.acquire()
    except Timeout:
        raise UserError(f"{workspace.root} is already being served.") from None
    note.unlink(missing_ok=True)
    with prefect_api(workspace, port) as url:
        from prefect.schedules import Cron
        from prefect.types.entrypoint import EntrypointType

        from knockon.flows.deployment import refresh

        note.write_text(url)
        print(f"Refreshing {workspace.root} on '{settings.cron}', {settings.timezone} time. Ctrl-C stops it.")
        print(f"Runs, logs and summaries: {url.removesuffix('/').removesuffix('/api')}", flush=True)
        refresh.serve(
            _deployment_name(workspace),
            schedule=Cron(settings.cron, timezone=settings.timezone),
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
