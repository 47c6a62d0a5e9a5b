"""`refresh`: fetches, loads the inbox, runs the jobs in knockon.toml, publishes and writes the report."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from knockon.flows.commands.report import report_afterwards
from knockon.flows.commands.upkeep import Export
from knockon.flows.declaring import Job, Step
from knockon.flows.findings import Wording
from knockon.flows.inputs.present import finished_days
from knockon.flows.period import ALL_DAYS
from knockon.flows.results import Result
from knockon.flows.session import Session
from knockon.warehouse.store.workspace import Workspace

_WORDING = Wording(export_up_to_date="The export in {folder} is up to date.")


@dataclass(frozen=True)
class Refresh(Step):
    """Fetch, load the inbox and run the jobs that knockon.toml lists."""

    command = "refresh"
    needs_prefect = True

    def perform(self, workspace: Workspace) -> Result:
        from knockon.warehouse.store.failures import watching_refresh

        with watching_refresh(workspace):
            listed_steps(workspace)  # A mistyped line is refused before Prefect starts.
            return super().perform(workspace)

    def launch(self, session: Session) -> None:
        from knockon.flows.loading.inbox import load_inbox

        session.is_refresh, session.is_complete = True, type(self) is Refresh
        downloads, jobs = self.steps(session)
        _launch_each(session, downloads)

        def run_jobs(loaded: Session) -> None:
            if not loaded.draft.is_empty:
                _launch_each(loaded, self.due(loaded, jobs))

        load_inbox(session, run_jobs)
        if session.draft.is_empty:
            return
        if (folder := session.settings.refresh.export) is not None:
            session.afterwards["export"] = partial(_export, session, session.workspace.root / folder)
        report_afterwards(session)

    def steps(self, session: Session) -> tuple[list[Step], list[Step]]:
        return listed_steps(session.workspace)

    def due(self, session: Session, jobs: list[Step]) -> list[Step]:
        return jobs


@dataclass(frozen=True)
class Delivery(Refresh):
    """A refresh for a file that has just landed. Downloads wait for the schedule."""

    def steps(self, session: Session) -> tuple[list[Step], list[Step]]:
        return [], listed_steps(session.workspace)[1]

    def due(self, session: Session, jobs: list[Step]) -> list[Step]:
        """The other jobs leave a day in progress out, and would only hold its forecasts up."""
        if finished_days(session, ALL_DAYS) == ALL_DAYS:
            return jobs
        return [job for job in jobs if isinstance(job, Job) and job.is_live]


def listed_steps(workspace: Workspace) -> tuple[list[Step], list[Step]]:
    """The downloads and the jobs in knockon.toml."""
    from knockon.flows.lines import parse_line
    from knockon.flows.settings import read_settings

    listed = read_settings(workspace).refresh
    jobs = [_from_workspace(parse_line(line), workspace) for line in dict.fromkeys(listed.jobs)]
    return [parse_line(f"fetch {line}") for line in listed.fetch], jobs


def _from_workspace(step: Step, workspace: Workspace) -> Step:
    """A relative path in knockon.toml starts there, wherever the refresh was started."""
    return replace(step, **{name: workspace.root / path for name, path in vars(step).items() if isinstance(path, Path)})


def _launch_each(session: Session, steps: list[Step]) -> None:
    """One step's failure does not cost the load, or the other steps' results."""
    for step in steps:
        with session.step(step.line):
            step.launch(session)


def _export(session: Session, folder: Path) -> None:
    mark = folder / "latest" / "runs.parquet"
    if mark.exists() and mark.stat().st_mtime > session.workspace.published.stat().st_mtime:
        session.told.append(_WORDING("export_up_to_date", folder=folder))
    else:
        session.told += Export(folder).perform(session.workspace).findings
