"""The steps of a refresh that have failed. Each stays on record until it next succeeds.

They are files beside the warehouse, as a failure may be the very reason that nothing could be published.
"""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from knockon.warehouse.store.workspace import Workspace

WHOLE_REFRESH = "refresh"


class Failure(NamedTuple):
    step: str
    since_utc: str
    last_utc: str
    message: str
    process: int | None = None  # While this lives, the step has not failed yet.


def failures_of(workspace: Workspace) -> list[Failure]:
    found = (failure for file in _folder(workspace).glob("*.json") if (failure := _read(file)))
    return sorted(failure for failure in found if not _is_running(failure))


def note_outcomes(workspace: Workspace, outcomes: Mapping[str, str | None], is_complete: bool = False) -> None:
    """Each step's failure, or None for its success. After a complete refresh, other steps are no longer listed."""
    for failure in failures_of(workspace) if is_complete else ():
        if failure.step not in outcomes:
            _file(workspace, failure.step).unlink(missing_ok=True)
    for step, message in outcomes.items():
        if message is None:
            _file(workspace, step).unlink(missing_ok=True)
        else:
            _write(workspace, step, message)


@contextmanager
def watching_refresh(workspace: Workspace) -> Iterator[None]:
    """Notes a refresh that is killed, or that fails outside its steps: on its settings, or on starting Prefect."""
    step = f"{WHOLE_REFRESH} in process {os.getpid()}"
    _write(workspace, step, "It was killed before it had finished, perhaps for lack of memory.", os.getpid())
    try:
        yield
    except Exception as error:
        if not getattr(error, "is_noted", False):
            _write(workspace, WHOLE_REFRESH, str(error) or repr(error))
        raise
    finally:
        with suppress(OSError):
            _file(workspace, step).unlink()


def _write(workspace: Workspace, step: str, message: str, process: int | None = None) -> None:
    file, now = _file(workspace, step), f"{datetime.now(UTC):%Y-%m-%d %H:%M}"
    failure = Failure(step, earlier.since_utc if (earlier := _read(file)) else now, now, message, process)
    with suppress(OSError):  # The disk may be full, which the failure itself then tells.
        file.parent.mkdir(parents=True, exist_ok=True)
        (unfinished := file.with_suffix(f".{os.getpid()}")).write_text(json.dumps(failure), encoding="utf-8")
        unfinished.replace(file)


def _read(file: Path) -> Failure | None:
    with suppress(OSError):
        return Failure(*json.loads(file.read_text(encoding="utf-8")))
    return None


def _is_running(failure: Failure) -> bool:
    if failure.process is None:
        return False
    import psutil

    return psutil.pid_exists(failure.process)


def _folder(workspace: Workspace) -> Path:
    return workspace.private / "failures"


def _file(workspace: Workspace, step: str) -> Path:
    return _folder(workspace) / f"{hashlib.sha256(step.encode(errors='replace')).hexdigest()[:16]}.json"
