"""Performs commands inside a program that is not knockon's own, and leaves that program as it was."""

import copy
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext

from knockon.flows.declaring import Command, Step
from knockon.flows.orchestration.connecting import is_orchestrated
from knockon.flows.performing import open_session, run_in
from knockon.flows.process import prepare_process
from knockon.flows.progress import showing_progress
from knockon.flows.results import Result
from knockon.flows.session import Session
from knockon.warehouse.errors import KnockonError, explaining, one_message
from knockon.warehouse.store.workspace import Workspace
from knockon.warehouse.workers import Worker, restoring_environment

_batches = threading.local()


def perform_as_guest(command: Command, workspace: Workspace, shows_progress: bool) -> Result:
    """Prefect takes over the logging and the settings of its process, so a flow gets a process of its own."""
    if isinstance(command, Step) or command.needs_prefect or command.may_update_marts:
        _refuse_inside_a_batch(workspace)
    if not (command.needs_prefect or (isinstance(command, Step) and is_orchestrated(workspace))):
        with restoring_environment(), explaining():  # Several libraries set variables as they are imported.
            return command.perform(workspace)
    worker = Worker(__name__)
    try:
        worker.start("_prepare")
        return worker.ask("_perform_apart", command, workspace, shows_progress)
    finally:
        worker.stop()


def _prepare() -> None:
    prepare_process()


def _perform_apart(command: Command, workspace: Workspace, shows_progress: bool) -> Result:
    with showing_progress() if shows_progress else nullcontext(), explaining():
        return command.perform(workspace)


class Batch:
    """Steps that share a session."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._is_spoilt = False

    def perform(self, command: Command) -> Result:
        if command.needs_prefect:
            raise KnockonError(f"`{command.command}` publishes by itself, so call it outside the batch.")
        if not isinstance(command, Step):
            with restoring_environment(), explaining():
                if command.may_update_marts:  # By itself it would wait for this batch's lock.
                    self._session.update_marts()
                return command.perform(self.snapshot())
        self.check()
        self._is_spoilt = True  # Until it returns: a step that raises may have done half of its work.
        with restoring_environment():
            result = run_in(self._session, command)
        self._is_spoilt = False
        if failures := self._session.failures:
            error = KnockonError(one_message(failures))
            error.result = result
            failures.clear()
            raise error
        return result

    def snapshot(self) -> Workspace:
        """The workspace as it would be if it were published now."""
        self.check()
        draft, workspace = self._session.draft, copy.copy(self._session.workspace)
        draft.close()
        workspace.published = draft.path if draft.has_changes else workspace.published
        return workspace

    def check(self) -> None:
        if self._is_spoilt:
            raise KnockonError("An earlier call in this batch failed, so nothing of the batch is published.")


@contextmanager
def open_batch(workspace: Workspace) -> Iterator[Batch]:
    _refuse_inside_a_batch(workspace)
    vars(_batches)[str(workspace.root)] = True
    own_error = None
    try:
        with ExitStack() as stack:
            with restoring_environment():
                session = stack.enter_context(open_session(workspace))
            try:
                yield (batch := Batch(session))
            except Exception as error:  # The caller's own, which the session must not explain or record.
                own_error = error
                session.draft.discard()
            else:
                batch.check()
    finally:
        del vars(_batches)[str(workspace.root)]
    if own_error is not None:
        raise own_error


def _refuse_inside_a_batch(workspace: Workspace) -> None:
    """It would wait for ever for a lock that its own thread holds."""
    if str(workspace.root) in vars(_batches):
        raise KnockonError(f"A batch on {workspace.root} is open. Make this call on the same `ws`, or after the batch.")
