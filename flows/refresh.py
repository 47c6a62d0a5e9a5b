"""`refresh`: loads the inbox and runs the jobs in knockon.toml, as one flow that publishes once."""

import traceback
from collections.abc import Callable
from functools import partial

from knockon.flows.load import finish_load, read_files
from knockon.flows.orchestration import as_flow, as_task
from knockon.flows.session import Session, open_session
from knockon.flows.settings import read_settings
from knockon.warehouse.errors import UserError
from knockon.warehouse.loading import find_files
from knockon.warehouse.settings import FileHints
from knockon.warehouse.workspace import Workspace

Job = Callable[[Session], None]


def refresh(workspace: Workspace, parse_job: Callable[[str], Job]) -> None:
    settings = read_settings(workspace).refresh
    downloads = {line: parse_job(line) for line in (f"fetch {line}" for line in settings.fetch)}
    jobs = {line: parse_job(line) for line in settings.jobs}

    def work() -> None:
        with open_session(workspace) as session:
            session.is_refresh = True
            _run_each(session, downloads)
            as_task("load", partial(_load_inbox, session))
            if not session.draft.is_empty:
                _run_each(session, jobs)

    as_flow(workspace, "refresh", work)


def _run_each(session: Session, jobs: dict[str, Job]) -> None:
    """One job's failure does not cost the load, or the other jobs' results."""
    for line, job in jobs.items():
        try:
            as_task(line, partial(job, session))
        except UserError as error:
            session.failures.append(f"{line}: {error}")
        except Exception:
            session.failures.append(f"{line}: {traceback.format_exc()}")


def _load_inbox(session: Session) -> None:
    """A bad file is reported, and the good ones still load."""
    files, _ = find_files([session.workspace.inbox])
    loaded, problems = read_files(session, files, FileHints())
    session.failures += problems
    if session.draft.is_empty:
        session.summaries.append(f"There is nothing to refresh yet. Put files in {session.workspace.inbox}.")
    else:
        finish_load(session, loaded)
