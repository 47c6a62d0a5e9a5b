"""What a command that writes holds while it works: the lock, the draft, the settings and the cluster."""

import logging
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

import polars as pl

from knockon.flows.cluster import using_cluster
from knockon.flows.period import ALL_DAYS, Period
from knockon.flows.settings import Settings, read_settings, write_starter_settings
from knockon.warehouse.errors import UserError, explaining
from knockon.warehouse.publishing import Draft, drafting
from knockon.warehouse.workspace import Workspace, set_scope

# What is printed is also logged, for Prefect: progress as DEBUG and summaries as INFO.
LOG = logging.getLogger("knockon")
LOG.setLevel(logging.DEBUG)
LOG.propagate = False
_NOTABLE_COPY_S = 1
# The views' longest window is 15 days. An aircraft idle for longer than this counts as new.
REACH_BACK, _REACH_ON = timedelta(20), timedelta(3)


def say(progress: str) -> None:
    print(f"{progress} …", file=sys.stderr, flush=True)
    LOG.debug(progress)


def tell(summary: str) -> None:
    print(summary, flush=True)
    LOG.info(summary)


@dataclass
class Session:
    workspace: Workspace
    settings: Settings
    draft: Draft
    # Printed once the draft is published, so that no summary describes what did not happen.
    summaries: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    # Each runs on the published file, while the lock is still held, and returns its summary.
    afterwards: list[Callable[[], str]] = field(default_factory=list)
    # A refresh leaves out the jobs whose results are up to date.
    is_refresh: bool = False
    as_of: datetime | None = None  # UTC.

    def known_at(self, instant: datetime | None) -> "Session":
        """The same session, whose queries of the views see only what had happened by then."""
        return replace(self, as_of=instant)

    def query(
        self, sql: str, parameters: Sequence[object] | dict[str, object] = (), around: Period = ALL_DAYS
    ) -> pl.DataFrame:
        """The views give their usual rows for the days that it is `around`, and skip the flights far from them."""
        connection = self.draft.reader()
        set_scope(
            connection, around.first and around.first - REACH_BACK, around.last and around.last + _REACH_ON, self.as_of
        )
        return connection.sql(sql, params=parameters or None).pl()

    def publish(self) -> None:
        self.draft.publish()
        while self.summaries:
            tell(self.summaries.pop(0))

    def report_afterwards(self) -> None:
        from knockon.flows.reporting import write_report

        self.afterwards.append(lambda: write_report(self.workspace, "\n".join(self.failures)))


Job = Callable[[Session], None]


@contextmanager
def open_session(workspace: Workspace) -> Iterator[Session]:
    """Publish at the end. Failures that the session noted are raised after that."""
    settings = read_settings(workspace)
    try:
        with explaining(), drafting(workspace, settings.memory, say) as draft, using_cluster(settings.cluster):
            write_starter_settings(workspace)
            session = Session(workspace, settings, draft)
            yield session
            session.publish()
            if draft.copying_s >= _NOTABLE_COPY_S:
                tell(f"Copying the warehouse to publish it took {draft.copying_s:.1f} s.")
            draft.close()
            for step in session.afterwards:
                tell(step())
        if session.failures:
            raise UserError("\n".join(session.failures))
    except Exception as error:
        with suppress(OSError):  # The disk may be full, or the workspace missing.
            workspace.last_failure.write_text(f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC: {error}", encoding="utf-8")
        raise
    workspace.last_failure.unlink(missing_ok=True)
