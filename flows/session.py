"""What a command that writes holds while it works: the lock, the draft and the settings."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime

import polars as pl

from knockon.flows.settings import Settings, read_settings, write_starter_settings
from knockon.warehouse.errors import UserError
from knockon.warehouse.publishing import Draft, drafting
from knockon.warehouse.workspace import Workspace


def say(progress: str) -> None:
    print(f"{progress} …", file=sys.stderr, flush=True)


@dataclass
class Session:
    workspace: Workspace
    settings: Settings
    draft: Draft
    # Printed once the draft is published, so that no summary describes what did not happen.
    summaries: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    # A refresh leaves out the jobs whose results are up to date.
    is_refresh: bool = False

    def query(self, sql: str, parameters: Sequence[object] | dict[str, object] = ()) -> pl.DataFrame:
        return self.draft.reader().sql(sql, params=parameters or None).pl()


@contextmanager
def open_session(workspace: Workspace) -> Iterator[Session]:
    """Publish once, at the end. Failures that the session noted are raised after that."""
    settings = read_settings(workspace)
    try:
        with drafting(workspace, settings.memory, say) as draft:
            write_starter_settings(workspace)
            session = Session(workspace, settings, draft)
            yield session
        for summary in session.summaries:
            print(summary)
        if session.failures:
            raise UserError("\n".join(session.failures))
    except UserError as error:
        if workspace.private.is_dir():
            workspace.last_failure.write_text(f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC: {error}", encoding="utf-8")
        raise
    workspace.last_failure.unlink(missing_ok=True)
