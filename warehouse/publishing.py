"""Changes are made in a private copy, which then replaces the published file in one step."""

import json
import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
from filelock import FileLock, Timeout
from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

from knockon.warehouse.errors import UserError
from knockon.warehouse.schema import create_source_tables, has_current_tables
from knockon.warehouse.workspace import Workspace, connect

REPLACE_PATIENCE_S = 10  # Outlasts a dashboard's query, or a virus scanner.


class Draft:
    """The next warehouse. The published file is copied only once something asks to write."""

    def __init__(self, workspace: Workspace, memory: str) -> None:
        self.workspace = workspace
        self.memory = memory
        # A folder of its own, in which a helper process that outlives a killed command cannot write.
        self.path = workspace.private / "draft" / uuid.uuid4().hex / "warehouse.duckdb"
        self.is_valid = True  # False from when the marts start to change until they have passed their checks.
        self.copying_s = 0.0
        self._connection: duckdb.DuckDBPyConnection | None = None
        self._is_writing = self._has_changes = False
        self._copied_from: list[int] | None = None

    @property
    def is_empty(self) -> bool:
        return not (self._has_changes or self.workspace.published.exists())

    def reader(self) -> duckdb.DuckDBPyConnection:
        """A connection to the current state. It lasts until the first call of `writer`."""
        if self.path.exists():
            return self.writer()
        if self._connection is None:
            self._connection = self.workspace.read(self.memory)
            if not has_current_tables(self._connection):  # An earlier release stored it.
                with self.transaction() as upgraded:
                    return upgraded
        return self._connection

    def writer(self) -> duckdb.DuckDBPyConnection:
        if self._connection is not None and self._is_writing:
            return self._connection
        self.close()
        is_new = not self.path.exists()
        if is_new:
            self._copy_published()
        self._connection, self._is_writing = connect(self.path, memory=self.memory), True
        if is_new:
            create_source_tables(self._connection)
        return self._connection

    @contextmanager
    def transaction(self) -> Iterator[duckdb.DuckDBPyConnection]:
        """A draft is published only if one of these has been committed."""
        connection = self.writer()
        connection.begin()
        try:
            yield connection
        except BaseException:
            connection.rollback()
            raise
        connection.commit()
        self._has_changes = True

    def close(self) -> None:
        """Let go of the file, so that dbt or the validator can open it."""
        if self._connection is not None:
            self._connection.close()
        self._connection, self._is_writing = None, False

    def discard(self) -> None:
        """Go back to the published state. What killed commands left goes too."""
        self.close()
        shutil.rmtree(self.path.parent.parent, ignore_errors=True)
        self.is_valid, self._has_changes = True, False

    def publish(self) -> None:
        if not self._has_changes:
            return
        if not self.is_valid:
            raise UserError("The marts were left unchecked, so nothing was published.")
        self.writer().execute("checkpoint")
        self.close()
        start = time.perf_counter()
        with self.path.open("rb+") as file:
            os.fsync(file.fileno())
        self.copying_s += time.perf_counter() - start
        try:
            _replace_published(self.workspace, self.path, self._copied_from)
        except PermissionError as error:
            waiting, base = _waiting_files(self.workspace)
            base.write_text(json.dumps(self._copied_from))
            self.path.replace(waiting)
            raise _held_open(self.workspace) from error
        self.discard()

    def _copy_published(self) -> None:
        published, start = self.workspace.published, time.perf_counter()
        _recover_log(published)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        if published.exists():
            self._copied_from = _stamp(published)
            self.workspace.read().close()
            shutil.copyfile(published, self.path)
        self.copying_s += time.perf_counter() - start


@contextmanager
def locked(workspace: Workspace, say: Callable[[str], None]) -> Iterator[None]:
    """The system releases the lock when its process dies, so none is ever stale."""
    workspace.create()
    lock = FileLock(workspace.private / "lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        say("Waiting for another knockon command in this workspace to finish")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def drafting(workspace: Workspace, memory: str, say: Callable[[str], None]) -> Iterator[Draft]:
    """Hold the workspace's lock. What is not published by the end is dropped."""
    with locked(workspace, say):
        draft = Draft(workspace, memory)
        try:
            draft.discard()
            _publish_waiting(workspace, say)
            yield draft
        finally:
            draft.discard()


def _replace_published(workspace: Workspace, new: Path, copied_from: list[int] | None) -> None:
    published = workspace.published
    patience = stop_after_delay(REPLACE_PATIENCE_S)
    for attempt in Retrying(
        stop=patience, wait=wait_fixed(0.25), retry=retry_if_exception_type(PermissionError), reraise=True
    ):
        with attempt:
            if published.exists():
                shutil.copymode(published, new)
                workspace.read().close()  # Fails while another program holds it for writing.
            if _log_of(published).exists() or _stamp(published) != copied_from:
                raise UserError(
                    f"Another program wrote to {published} while knockon worked. Its changes are kept, and nothing "
                    "was published. Close it, or make its connection read-only, and run the command again."
                )
            new.replace(published)


def _waiting_files(workspace: Workspace) -> tuple[Path, Path]:
    """A finished warehouse that could not be put in place, and the stamp of the published file that it came from."""
    return workspace.private / "waiting.duckdb", workspace.private / "waiting.json"


def _publish_waiting(workspace: Workspace, say: Callable[[str], None]) -> None:
    waiting, base = _waiting_files(workspace)
    if not waiting.exists():
        return
    say("Publishing what an earlier command could not")
    try:
        _replace_published(workspace, waiting, json.loads(base.read_text()))
    except PermissionError as error:
        raise _held_open(workspace) from error
    except UserError as error:
        raise UserError(
            f"{waiting} holds an earlier command's work, but another program has written to {workspace.published} "
            "since, or has it open for writing. Close that program. If that does not help, delete the former and "
            "repeat that command."
        ) from error


def _held_open(workspace: Workspace) -> UserError:
    return UserError(
        f"{workspace.published} cannot be replaced while a program holds it open. It is unchanged, and the new "
        "warehouse is kept. Disconnect that program: `knockon refresh`, or any command that writes, then publishes it."
    )


def _recover_log(published: Path) -> None:
    """Fold a write-ahead log that some tool left into its own database: replayed into a newer one, it corrupts it."""
    log = _log_of(published)
    if not log.exists():
        return
    cause = "its database is gone"
    if published.exists():
        try:
            with connect(published) as connection:
                connection.execute("checkpoint")
            cause = "DuckDB could not apply it"
        except duckdb.Error as error:
            cause = str(error)
    if log.exists():
        raise UserError(
            f"{log} is a write-ahead log of another program's changes, and knockon never publishes over one. "
            f"Close that program, or move the log away to give up those changes. ({cause})"
        )


def _log_of(database: Path) -> Path:
    return database.with_name(database.name + ".wal")


def _stamp(path: Path) -> list[int] | None:
    return [path.stat().st_mtime_ns, path.stat().st_size] if path.exists() else None
