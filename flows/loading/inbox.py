"""Loads the inbox for a refresh: a bad file is reported, one still being copied waits, and the others load."""

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil

from knockon.flows.loading.files import finish_load, read_files
from knockon.flows.loading.summary import WORDING
from knockon.flows.loading.unused import describe_passed_over
from knockon.flows.progress import say
from knockon.flows.session import Session
from knockon.warehouse.errors import KnockonError, one_message
from knockon.warehouse.ingest.finding import find_files
from knockon.warehouse.ingest.unloading import was_unloaded
from knockon.warehouse.ingest.versions import stamp_of
from knockon.warehouse.settings import LoadOptions
from knockon.warehouse.store.publishing import in_background
from knockon.warehouse.store.workspace import Workspace
from knockon.warehouse.validation import ValidationFailed

_SMALL_BYTES = 50_000_000


def load_inbox(session: Session, then: Callable[[Session], None]) -> None:
    """`then` works on what was loaded, and may be called again if that has to be undone."""
    files, passed_over = find_files([session.workspace.inbox])
    stamps, (wait_s, is_small) = _stamps(files), _settling(files, session.settings.refresh.settle_s)
    unloaded = [] if session.draft.is_empty else [file for file in stamps if was_unloaded(session.draft.reader(), file)]

    def work(session: Session, chosen: Iterable[Path], is_trial: bool) -> None:
        wanted = [file for file in chosen if file not in unloaded]
        before = len(session.failures)
        session.task("load", lambda: _load(session, wanted, singly_if_invalid=not is_trial))
        session.outcomes["load the inbox"] = one_message(session.failures[before:]) or None
        then(session)

    if wait_s:
        say("Waiting to see that new files are whole")
    settled, trial = in_background(lambda: _whole_files(stamps, wait_s)), None
    if wait_s and is_small:  # A feed's files nearly always are, so the work goes on meanwhile, unpublished.
        with suppress(ValidationFailed):
            work(attempt := replace(session, findings=[], failures=[]), stamps, is_trial=True)
            trial = attempt
    whole = settled.result()
    if trial and whole == list(stamps):
        session.findings += trial.findings
        session.failures += trial.failures
    else:
        session.draft.discard()
        work(session, whole, is_trial=False)
    session.findings += [WORDING("still_written", file=file.name) for file in sorted(set(files) - set(whole))]
    session.findings += [WORDING("was_unloaded", file=file.name) for file in unloaded if file in whole]
    session.findings += describe_passed_over(passed_over)


def _load(session: Session, files: Sequence[Path], singly_if_invalid: bool) -> None:
    loaded, problems = read_files(session, files, LoadOptions())
    session.failures += problems
    if session.draft.is_empty:
        session.findings.append(WORDING("empty_inbox", inbox=session.workspace.inbox))
        return
    try:
        finish_load(session, loaded)
    except ValidationFailed:
        if not (singly_if_invalid and (new := [file.path for file in loaded if file.file_id is not None])):
            raise
        _load_one_by_one(session, new)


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


def _settling(files: Sequence[Path], settle_s: float) -> tuple[float, bool]:
    """How long until every file has been unchanged for that long, and whether those that have not are small."""
    waits, size = [0.0], 0
    for file in files:
        with suppress(FileNotFoundError):
            facts = file.stat()
            waits.append(min(max(facts.st_mtime, facts.st_ctime) + settle_s - time.time(), settle_s))
            size += facts.st_size * (waits[-1] > 0)
    return max(waits), size <= _SMALL_BYTES


def _whole_files(before: dict[Path, str], wait_s: float) -> list[Path]:
    """Those that have not changed after this wait, and that no process here has open for writing."""
    time.sleep(wait_s)
    being_written = {
        Path(file.path)
        for process in psutil.process_iter(["open_files"])
        for file in process.info["open_files"] or ()
        if getattr(file, "mode", "r") != "r"  # Only Linux tells.
    }
    return [
        file for file, stamp in _stamps(list(before)).items() if before.get(file) == stamp and file not in being_written
    ]


def _stamps(files: Sequence[Path]) -> dict[Path, str]:
    stamps = {}
    for file in files:
        with suppress(FileNotFoundError):  # A copier may rename what it has finished.
            stamps[file] = stamp_of(file)
    return stamps
