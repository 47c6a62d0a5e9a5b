"""Changes are made in a private copy, which then replaces the published file in one step."""

import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import duckdb
from filelock import FileLock, Timeout

from knockon.warehouse.errors import UserError
from knockon.warehouse.replacing import publish_waiting, recover_log, replace_published, stamp
from knockon.warehouse.schema import create_source_tables, has_current_tables
from knockon.warehouse.workspace import Workspace, connect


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
            from knockon.warehouse.upgrading import upgrade_files  # Which imports this module.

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
        replace_published(self.workspace, self.path, self._copied_from)
        self.discard()

    def _copy_published(self) -> None:
        published, start = self.workspace.published, time.perf_counter()
        recover_log(published)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        if published.exists():
            self._copied_from = stamp(published)
            self.workspace.read().close()
            shutil.copyfile(published, self.path)
        self.copying_s += time.perf_counter() - start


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
