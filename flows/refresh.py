"""`refresh`: fetches, loads the inbox, runs the jobs in knockon.toml, publishes and writes the report."""

import traceback
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from knockon.flows.inbox import load_inbox
from knockon.flows.job_commands import parse_job
from knockon.flows.orchestration import as_task
from knockon.flows.session import Job, Session
from knockon.flows.settings import read_settings
from knockon.warehouse.errors import UserError, explaining
from knockon.warehouse.exporting import export_parquet
from knockon.warehouse.workspace import Workspace


@dataclass(frozen=True)
class RefreshJob:
    downloads: dict[str, Job]
    jobs: dict[str, Job]

    @classmethod
    def of(cls, workspace: Workspace) -> "RefreshJob":
        """A mistyped line is refused here, before anything runs."""
        settings = read_settings(workspace).refresh
        downloads = {f"fetch {line}": parse_job(f"fetch {line}") for line in settings.fetch}
        return cls(downloads, {line: parse_job(line) for line in settings.jobs})

    def __call__(self, session: Session) -> None:
        session.is_refresh = True
        _run_each(session, self.downloads)
        as_task("load", partial(load_inbox, session))
        if session.draft.is_empty:
            return
        _run_each(session, self.jobs)
        session.report_afterwards()
        if session.settings.refresh.export is not None:
            session.afterwards.append(
                partial(_export, session, session.workspace.root / session.settings.refresh.export)
            )


def _run_each(session: Session, jobs: dict[str, Job]) -> None:
    for line, job in jobs.items():
        with suppress(_Noted):
            as_task(line, partial(_run, session, line, job))


class _Noted(Exception):
    """Fails a job's task, once the session has noted why."""


def _run(session: Session, line: str, job: Job) -> None:
    """One job's failure does not cost the load, or the other jobs' results."""
    before = len(session.failures)
    try:
        with explaining():
            job(session)
    except Exception as error:
        session.failures.append(f"{line}: {error if isinstance(error, UserError) else traceback.format_exc()}")
    if failures := session.failures[before:]:
        raise _Noted("\n".join(failures))


def _export(session: Session, folder: Path) -> str:
    mark = folder / "latest" / "runs.parquet"
    if mark.exists() and mark.stat().st_mtime > session.workspace.published.stat().st_mtime:
        return f"The export in {folder} is up to date."
    return export_parquet(session.workspace, folder, (), session.settings.memory)
