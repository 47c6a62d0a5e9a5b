"""`trace`: a day's costliest first delays, or where one flight's delay came from."""

import datetime
from dataclasses import dataclass
from typing import Annotated

from knockon.flows.commands.inspecting import querying
from knockon.flows.declaring import Command
from knockon.flows.options import Option, day
from knockon.flows.results import Result
from knockon.warehouse.store.workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class Trace(Command):
    """Show the first delays that cost most, each with the flights that inherited it."""

    date: Annotated[datetime.date | str, Option("The flights' local date.", "YYYY-MM-DD", day)]
    carrier: Annotated[str | None, Option("Only this carrier's flights.", "CODE")] = None
    airport: Annotated[str | None, Option("Only flights from or to this airport.", "CODE")] = None
    flight: Annotated[str | None, Option("Show where this flight's delay came from, and went.", "DL123")] = None
    top: Annotated[int, Option("How many roots to show.", least=1, most=1000)] = 5

    command = "trace"
    may_update_marts = True

    def perform(self, workspace: Workspace) -> Result:
        """It only reads, and so need not wait for a refresh, unless the settings or knockon itself have changed."""
        from knockon.flows.settings import read_settings
        from knockon.flows.tracing import Tracer
        from knockon.warehouse.build.freshness import is_built_with

        settings = read_settings(workspace)
        with workspace.read() as connection:
            is_current = is_built_with(connection, settings)
        if not is_current:
            from knockon.flows.performing import open_session

            with open_session(workspace) as session:
                session.update_marts()
        with querying(workspace) as connection:
            tracer = Tracer(connection, day(self.date), self.carrier, self.airport)
            findings, tables = tracer.ancestry(self.flight) if self.flight else tracer.costliest(self.top)
        return Result(self.command, findings, _frames=tables)
