"""`serve`: refreshes when a file lands and on the schedule in knockon.toml, until it is stopped."""

import os
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Annotated

from knockon.flows.commands.refresh import listed_steps
from knockon.flows.declaring import Command
from knockon.flows.options import Option
from knockon.flows.results import Result
from knockon.warehouse.errors import KnockonError
from knockon.warehouse.store.workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class Serve(Command):
    """Refresh when a file lands and on the schedule in knockon.toml, with Prefect's UI, until it is stopped."""

    port: Annotated[int, Option("Of Prefect's server, on loopback; 0 for any.", least=0, most=65535)] = 4200

    command = "serve"
    needs_prefect = True

    def perform(self, workspace: Workspace) -> Result:
        listed_steps(workspace)  # A mistyped job is named now, not at the first run.
        _serve(workspace, self.port)
        return Result(self.command, [])


def _serve(workspace: Workspace, port: int) -> None:
    from filelock import Timeout

    from knockon.flows.orchestration.connecting import prefect_api, secret_file, serving_files
    from knockon.flows.orchestration.scheduling import keep_schedule
    from knockon.flows.orchestration.watching import watching_inbox
    from knockon.flows.settings import read_settings, write_starter_settings

    workspace.create()
    write_starter_settings(workspace)
    settings, (lock, note) = read_settings(workspace).refresh, serving_files(workspace)
    try:
        lock.acquire()
    except Timeout:
        raise KnockonError(f"{workspace.root} is already being served.") from None
    note.unlink(missing_ok=True)
    with prefect_api(workspace, port) as url, watching_inbox(workspace, url) if settings.watch else nullcontext():
        note.write_text(url)
        also = ", and when a file lands in its inbox" * settings.watch
        print(f"Refreshing {workspace.root} on '{settings.cron}', {settings.timezone} time{also}. Ctrl-C stops it.")
        if not (os.environ.get("PREFECT_API_URL") or os.environ.get("PREFECT_SERVER_API_AUTH_STRING")):
            print(f"The password of its pages and its API is the line in {secret_file(workspace)}")
        print(f"Runs, logs and summaries: {url.removesuffix('/').removesuffix('/api')}", flush=True)
        keep_schedule(workspace, url, settings.cron, settings.timezone)
