"""Changes are made in a private copy, which then replaces the published file in one step."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
from filelock import FileLock, Timeout

from knockon.warehouse.errors import UserError
from knockon.warehouse.schema import create_source_tables
from knockon.warehouse.workspace import Workspace, connect


class Draft:
    """The next warehouse. The published file is copied only once something asks to write."""

    def __init__(self, workspace: Workspace, memory: str) -> None:
        self.workspace = workspace
        self.memory = memory
        self.path = workspace.private / "draft" / "warehouse.duckdb"
        self._connection: duckdb.DuckDBPyConnection | None = None
        self._is_writing = False
        self._copied_from: tuple[int, int] | None = None

    @property
    def is_empty(self) -> bool:
        return not (self.path.exists() or self.workspace.published.exists())

    def reader(self) -> duckdb.DuckDBPyConnection:
        """A connection to the current state. It lasts until the first call of `writer`."""
        if self.path.exists():
            return self.writer()
        if self._connection is None:
            self._connection = self.workspace.read(self.memory)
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
        connection = self.writer()
        connection.begin()
        try:
            yield connection
        except BaseException:
            connection.rollback()
            raise
        connection.commit()

    def close(self) -> None:
        """Let go of the file, so that dbt or the validator can open it."""
        if self._connection is not None:
            self._connection.close()
        self._connection, self._is_writing = None, False

    def discard(self) -> None:
        self.close()
        shutil.rmtree(self.path.parent, ignore_errors=True)

    def publish(self) -> None:
        if not self.path.exists():
            return
        self.writer().execute("checkpoint")
        self.close()
        published = self.workspace.published
        if published.exists():
            self.workspace.read().close()  # Fails while another program holds it for writing.
            shutil.copymode(published, self.path)
        if _log_of(published).exists() or _stamp(published) != self._copied_from:
            raise UserError(
                f"Another program wrote to {published} while knockon worked, so nothing was published. "
                "Close it, or make its connection read-only, and run the command again."
            )
        with self.path.open("rb+") as file:
            os.fsync(file.fileno())
        try:
            self.path.replace(published)
        except PermissionError as error:
            raise UserError(
                f"{published} cannot be replaced while a program holds it open. It is unchanged. "
                "Disconnect that program and run the command again."
            ) from error

    def _copy_published(self) -> None:
        published = self.workspace.published
        _recover_log(published)
        self.path.parent.mkdir(exist_ok=True)
        self._copied_from = _stamp(published)
        if published.exists():
            self.workspace.read().close()
            shutil.copyfile(published, self.path)


@contextmanager
def drafting(workspace: Workspace, memory: str, say: Callable[[str], None]) -> Iterator[Draft]:
    """Hold the workspace's lock, and publish the draft if the block ends without an error."""
    workspace.create()
    lock = FileLock(workspace.private / "lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        say("Waiting for another knockon command in this workspace to finish")
        lock.acquire()
    draft = Draft(workspace, memory)
    try:
        draft.discard()  # What a killed command left.
        yield draft
        draft.publish()
    finally:
        draft.discard()
        lock.release()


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


def _stamp(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_mtime_ns, path.stat().st_size) if path.exists() else None
