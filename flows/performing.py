"""Opens a session, runs steps in it, and publishes."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime

from knockon.flows.declaring import Step
from knockon.flows.findings import Wording
from knockon.flows.orchestration.cluster import using_cluster
from knockon.flows.orchestration.connecting import as_flow, is_orchestrated
from knockon.flows.progress import meanwhile, say
from knockon.flows.results import Result
from knockon.flows.session import Session
from knockon.flows.settings import read_settings, write_starter_settings
from knockon.ml.compiling import CACHE_FOLDER
from knockon.warehouse.errors import KnockonError, explaining, one_message
from knockon.warehouse.store.failures import WHOLE_REFRESH, note_outcomes
from knockon.warehouse.store.publishing import drafting
from knockon.warehouse.store.workspace import Workspace

_NOTABLE_COPY_S = 1
_WORDING = Wording(copying="Copying the warehouse to publish it took {seconds:.1f} s.")


def perform_step(step: Step, workspace: Workspace) -> Result:
    """Directly, which spares Prefect's start-up, unless the step or the settings call for a flow."""
    if step.needs_prefect or is_orchestrated(workspace):
        return as_flow(workspace, step.command, lambda: run_alone(step, workspace))
    return run_alone(step, workspace)


def run_alone(step: Step, workspace: Workspace) -> Result:
    """In a session of its own. An error carries the result of whatever was published before it."""
    session, result = None, Result(step.command, [])
    try:
        with open_session(workspace) as session:
            result = run_in(session, step)
    except KnockonError as error:
        error.result = replace(result, findings=session.told) if session and session.told else None
        raise
    return replace(result, findings=session.told)


def run_in(session: Session, step: Step) -> Result:
    first_finding, first_failure = len(session.findings), len(session.failures)
    session.run_ids.clear()
    session.frames.clear()
    with explaining(), meanwhile(CACHE_FOLDER, str(session.workspace.private / "compiled")):
        step.launch(session)
        if step.can_be_listed and len(session.failures) == first_failure:
            session.outcomes[step.line] = None
        frames = {
            table: session.query(f"from results.{table} where list_contains(?, run_id)", [session.run_ids])
            for table in ((*step.result_tables(), "metrics") if session.run_ids else ())
        }
    return Result(step.command, session.findings[first_finding:], list(session.run_ids), frames | session.frames)


@contextmanager
def open_session(workspace: Workspace) -> Iterator[Session]:
    """Publish at the end. Failures that the session noted are raised after that."""
    settings, session = read_settings(workspace), None
    try:
        with explaining(), drafting(workspace, settings.memory, say) as draft, using_cluster(settings.cluster):
            write_starter_settings(workspace)
            session = Session(workspace, settings, draft)
            yield session
            session.publish()
            if draft.copying_s >= _NOTABLE_COPY_S:
                session.told.append(_WORDING("copying", seconds=draft.copying_s))
            draft.close()
            for name, work in session.afterwards.items():
                _note(session, is_published=True, is_over=False)  # The report shows them.
                with session.step(name):
                    session.task(name, work)
            _note(session, is_published=True, is_over=True)
    except Exception as error:
        if session and session.is_refresh:
            _note(session, is_published=False, is_over=False)
            if session.failures and isinstance(error, KnockonError):
                raise KnockonError(one_message([*session.failures, error])) from error
        else:
            _note_command(workspace, error)
        raise
    if session.failures:
        (failure := KnockonError(one_message(session.failures))).is_noted = True
        if not session.is_refresh:
            _note_command(workspace, failure)
        raise failure
    workspace.last_failure.unlink(missing_ok=True)


def _note(session: Session, is_published: bool, is_over: bool) -> None:
    """A success counts only once it is published."""
    outcomes = {
        step: failure for step, failure in session.outcomes.items() if (session.is_refresh if failure else is_published)
    }
    if session.is_refresh and is_published:
        outcomes[WHOLE_REFRESH] = None
    note_outcomes(session.workspace, outcomes, is_complete=session.is_complete and is_over)


def _note_command(workspace: Workspace, error: Exception) -> None:
    with suppress(OSError):  # The disk may be full, or the workspace missing.
        workspace.last_failure.write_text(f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC: {error}", encoding="utf-8")
