"""Loads the inbox for a refresh: a bad file is reported, one still being copied waits, and the others load."""

import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from knockon.flows.loading.files import finish_load, read_files
from knockon.flows.loading.summary import WORDING, describe_passed_over
from knockon.flows.progress import say
from knockon.flows.session import Session
from knockon.warehouse.errors import KnockonError
from knockon.warehouse.ingest.loading import find_files
from knockon.warehouse.ingest.unloading import was_unloaded
from knockon.warehouse.ingest.versions import stamp_of
from knockon.warehouse.settings import LoadOptions
from knockon.warehouse.store.workspace import Workspace
from knockon.warehouse.validation import ValidationFailed


def load_inbox(session: Session) -> None:
    files, passed_over = find_files([session.workspace.inbox])
    whole = _whole_files(files, session.settings.refresh.settle_s)
    unloaded = [] if session.draft.is_empty else [file for file in whole if was_unloaded(session.draft.reader(), file)]
    loaded, problems = read_files(session, [file for file in whole if file not in unloaded], LoadOptions())
    session.failures += problems
    if session.draft.is_empty:
        session.findings.append(WORDING("empty_inbox", inbox=session.workspace.inbox))
    else:
        try:
            finish_load(session, loaded)
        except ValidationFailed:
            if not (new := [file.path for file in loaded if file.file_id is not None]):
                raise
            _load_one_by_one(session, new)
    session.findings += [WORDING("still_written", file=file.name) for file in sorted(set(files) - set(whole))]
    session.findings += [WORDING("was_unloaded", file=file.name) for file in unloaded]
    session.findings += describe_passed_over(passed_over)


def inbox_stamps(workspace: Workspace) -> dict[Path, str]:
    return _stamps(find_files([workspace.inbox])[0])


def _load_one_by_one(session: Session, files: Sequence[Path]) -> None:
    """Otherwise a file that breaks a check would hold up every later refresh."""
    for file in files:
        session.draft.discard()
        try:
            finish_load(session, read_files(session, [file], LoadOptions())[0])
            session.publish()
        except ValidationFailed as error:
            session.failures.append(KnockonError(f"{file} was not loaded. {error}"))
    session.draft.discard()


def _whole_files(files: Sequence[Path], settle_s: float) -> list[Path]:
    """Those that have not changed for this long, and that no process here has open for writing."""
    before, newest = _stamps(files), 0.0
    for file in before:
        with suppress(FileNotFoundError):
            newest = max(newest, file.stat().st_mtime, file.stat().st_ctime)
    if (wait_s := min(newest + settle_s - time.time(), settle_s)) > 0:
        say("Waiting to see that new files are whole")
        time.sleep(wait_s)
    being_written = {
        Path(file.path)
        for process in psutil.process_iter(["open_files"])
        for file in process.info["open_files"] or ()
        if getattr(file, "mode", "r") != "r"  # Only Linux tells.
    }
    return [file for file, stamp in _stamps(files).items() if before.get(file) == stamp and file not in being_written]


def _stamps(files: Sequence[Path]) -> dict[Path, str]:
    stamps = {}
    for file in files:
        with suppress(FileNotFoundError):  # A copier may rename what it has finished.
            stamps[file] = stamp_of(file)
    return stamps
