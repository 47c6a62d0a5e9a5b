"""Changes are made in a private copy, which then replaces the published file in one step."""

import os
import shutil
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import duckdb
from filelock import FileLock, Timeout

from knockon.warehouse.errors import KnockonError
from knockon.warehouse.store.replacing import publish_waiting, recover_log, replace_published, stamp
from knockon.warehouse.store.schema import create_source_tables, has_current_tables
from knockon.warehouse.store.workspace import Workspace, connect

# A draft needs to survive no crash, as it is flushed when it is published. FSST hardly helps codes, and is slow to try.
_FOR_WRITING = "set fsync_mode = 'none'; set checkpoint_threshold = '256MB'; set disabled_compression_methods = 'fsst'"


class Draft:
    """The next warehouse. The published file is copied only once something asks to write."""

    def __init__(self, workspace: Workspace, memory: str) -> None:
        self.workspace = workspace
        self.memory = memory
        self.path = self._new_path()
        self.is_valid = True  # False from when the marts start to change until they have passed their checks.
        self.has_new_marts = False
        self.copying_s = 0.0
        self._connection: duckdb.DuckDBPyConnection | None = None
        self._is_writing = self.has_changes = False
        self._copied_from: list[int] | None = None
        self._copying: Future[Path] | None = None
        self._flushing: Future[None] | None = None

    @property
    def is_empty(self) -> bool:
        return not (self.has_changes or self.workspace.published.exists())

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
        if is_new := not self.path.exists():
            self._copy_published()
        self.close()
        self._connection, self._is_writing = connect(self.path, memory=self.memory), True
        self._connection.execute(_FOR_WRITING)
        if is_new:
            from knockon.warehouse.store.upgrading import upgrade_files  # Which imports this module.

            create_source_tables(self._connection)
            upgrade_files(self._connection, self.workspace)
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
        self.has_changes = True

    def close(self) -> None:
        """Let go of the file, so that dbt or the validator can open it."""
        if self._connection is not None:
            self._connection.close()
        self._connection, self._is_writing = None, False

    def discard(self) -> None:
        """Go back to the published state. What killed commands left goes too."""
        self.close()
        shutil.rmtree(self.path.parent.parent, ignore_errors=True)
        self.path, self._copying, self._flushing = self._new_path(), None, None
        self.is_valid, self.has_changes, self.has_new_marts = True, False, False

    def publish(self) -> None:
        if not self.has_changes:
            return
        if not self.is_valid:
            raise KnockonError("The marts were left unchecked, so nothing was published.")
        self.writer().execute("checkpoint")
        self.close()
        start = time.perf_counter()
        if self._flushing is not None:
            self._flushing.result()
        _flush(self.path)
        self.copying_s += time.perf_counter() - start
        replace_published(self.workspace, self.path, self._copied_from)
        self.discard()

    def _new_path(self) -> Path:
        """A folder of its own, in which nothing that still works on an earlier draft can write."""
        return self.workspace.private / "draft" / uuid.uuid4().hex / "warehouse.duckdb"

    def start_copying(self, has_time: bool = False) -> None:
        """For a caller that is about to write, and has something else to do first. With time, the copy is flushed too."""
        if self._copying is not None or self.path.exists():
            return
        published = self.workspace.published
        recover_log(published, self.close)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        if published.exists():
            self._copied_from = stamp(published)
            if self._connection is None:  # Refuses a newer format, and a file that another program is writing to.
                self.workspace.read().close()
            self._copying = in_background(partial(_copy, published, self.path.with_suffix(".copy"), has_time))

    def _copy_published(self) -> None:
        start = time.perf_counter()
        self.start_copying()
        if self._copying is not None:
            copying, self._copying = self._copying, None
            copying.result().replace(self.path)
            self._flushing = in_background(partial(_flush, self.path))
        self.copying_s += time.perf_counter() - start


def in_background[Outcome](work: Callable[[], Outcome]) -> Future[Outcome]:
    """On a daemon thread, so that a command which fails need not wait for work that nobody wants."""
    outcome: Future[Outcome] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome


def _copy(source: Path, target: Path, is_flushed: bool) -> Path:
    try:
        source.copy(target)  # A clone where the file system has them, which takes no time however long the history is.
    except OSError:  # Python takes only some refusals of a clone for what they are.
        shutil.copyfile(source, target)
    if is_flushed:
        _flush(target)
    return target


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def drafting(workspace: Workspace, memory: str, say: Callable[[str], None]) -> Iterator[Draft]:
    """Hold the workspace's lock, which the system releases if this process dies. What is not published is dropped."""
    workspace.create()
    lock = FileLock(workspace.private / "lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        say("Waiting for another knockon command in this workspace to finish")
        lock.acquire()
    draft = Draft(workspace, memory)
    try:
        draft.discard()
        publish_waiting(workspace, say)
        yield draft
    finally:
        draft.discard()
        lock.release()
