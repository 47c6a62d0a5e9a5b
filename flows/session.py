"""What a step works with: the draft, the settings, and the ledger of runs."""

import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from knockon.flows.findings import Finding
from knockon.flows.period import ALL_DAYS, Period
from knockon.flows.progress import say
from knockon.warehouse.errors import KnockonError, PassingError, explaining, one_message
from knockon.warehouse.store.workspace import Workspace, set_scope

if TYPE_CHECKING:  # Every job imports this module, even for `--help`.
    import polars as pl

    from knockon.flows.ledger.run import Recorded, Run, Work
    from knockon.flows.settings import Settings
    from knockon.warehouse.store.publishing import Draft

# The views' longest window is 15 days. An aircraft idle for longer than this counts as new.
REACH_BACK, _REACH_ON = timedelta(20), timedelta(3)


@dataclass
class Session:
    workspace: Workspace
    settings: Settings
    draft: Draft
    # Findings are told once the draft is published, so that none describes what did not happen.
    findings: list[Finding] = field(default_factory=list)
    told: list[Finding] = field(default_factory=list)
    failures: list[KnockonError] = field(default_factory=list)  # Those that need not stop the rest.
    run_ids: list[str] = field(default_factory=list)
    frames: dict[str, pl.DataFrame] = field(default_factory=dict)  # For the result of a step that is no job.
    # Each runs on the published file, while the lock is still held.
    afterwards: dict[str, Callable[[], None]] = field(default_factory=dict)
    # A refresh leaves out the jobs whose results are up to date, and tries again what may pass.
    is_refresh: bool = False
    # Of each step that was tried: what went wrong, or None. Only a refresh notes failures, but any success ends one.
    outcomes: dict[str, str | None] = field(default_factory=dict)
    is_complete: bool = False  # Whether it is a refresh that tries every step.
    as_of: datetime | None = None  # UTC.

    def known_at(self, instant: datetime | None) -> Session:
        """The same session, whose queries of the views see only what had happened by then."""
        return replace(self, as_of=instant)

    def query(
        self,
        sql: str,
        parameters: Sequence[object] | dict[str, object] = (),
        around: Period = ALL_DAYS,
        reach_back: timedelta = REACH_BACK,
    ) -> pl.DataFrame:
        """The views give their usual rows for the days that it is `around`, and skip the flights far from them."""
        connection = self.draft.reader()
        set_scope(
            connection, around.first and around.first - reach_back, around.last and around.last + _REACH_ON, self.as_of
        )
        return connection.sql(sql, params=parameters or None).pl()

    def update_marts(self, needs_data: bool = True) -> None:
        """Have the marts agree with the settings as they are now."""
        from knockon.warehouse.build.building import build_marts

        if needs_data and self.draft.is_empty:
            raise KnockonError(f"{self.workspace.root} has no data yet. Start with `knockon load`.")
        build_marts(self.draft, self.settings, say)

    def record(self, run: Run, work: Work) -> Recorded:
        """Do the work, store its tables under a new run id, and note its findings or its failure."""
        from knockon.flows.ledger.recording import record_each

        [recorded] = record_each(self, [(run, lambda: work)], map)
        self.findings += recorded.findings
        return recorded

    def task(self, name: str, work: Callable[[], object]) -> None:
        """Do the work, as a task if this is a flow. It fails as one if the work raises or notes a failure."""
        from knockon.flows.orchestration.tasks import as_task

        before, settings = len(self.failures), self.settings.refresh

        def attempt() -> None:
            del self.failures[before:]  # Those of an earlier attempt.
            work()
            if noted := self.failures[before:]:
                may_pass = any(isinstance(failure, PassingError) for failure in noted)
                raise (_NotedPassing if may_pass else _Noted)(one_message(noted))

        with suppress(_Noted):
            as_task(name, attempt, settings.retries if self.is_refresh else 0, settings.retry_delay_s)

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        """Notes how the work inside went. What it raises is added to the failures, and does not stop the other steps."""
        before = len(self.failures)
        try:
            with explaining():
                yield
        except Exception as error:
            cause = error if isinstance(error, KnockonError) else traceback.format_exc()
            self.failures.append(KnockonError(f"{name}: {cause}"))
        self.outcomes[name] = one_message(self.failures[before:]) or None

    def publish(self) -> None:
        if self.draft.has_changes:
            self.task("publish", self.draft.publish)
        self.told += self.findings
        self.findings.clear()


class _Noted(KnockonError):
    """Fails a task, once the session has noted why."""


class _NotedPassing(_Noted, PassingError):
    pass
