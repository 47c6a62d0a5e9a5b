"""Puts a finished warehouse in the published one's place, without losing what other programs have done to that."""

import errno
import json
import os
import shutil
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import duckdb
from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

from knockon.warehouse.errors import KnockonError
from knockon.warehouse.store.workspace import Workspace, connect

REPLACE_PATIENCE_S = 10  # Outlasts a dashboard's query, or a virus scanner.


def replace_published(workspace: Workspace, new: Path, copied_from: list[int] | None) -> None:
    """`copied_from` is the stamp that the published file had then. If it cannot be replaced, the new one waits."""
    try:
        _replace(workspace, new, copied_from)
    except PermissionError as error:
        waiting, base = _waiting_files(workspace)
        base.write_text(json.dumps(copied_from))
        new.replace(waiting)
        raise _held_open(workspace) from error


def _replace(workspace: Workspace, new: Path, copied_from: list[int] | None) -> None:
    published = workspace.published
    patience = stop_after_delay(REPLACE_PATIENCE_S)
    for attempt in Retrying(
        stop=patience, wait=wait_fixed(0.25), retry=retry_if_exception_type(PermissionError), reraise=True
    ):
        with attempt:
            if published.exists():
                _give_access_of(published, new)
                workspace.read().close()  # Fails while another program holds it for writing.
            if _log_of(published).exists() or stamp(published) != copied_from:
                raise KnockonError(
                    f"Another program wrote to {published} while knockon worked. Its changes are kept, and nothing "
                    "was published. Close it, or make its connection read-only, and run the command again."
                )
            _put_in_place(new, published)


def _put_in_place(new: Path, published: Path) -> None:
    """A large file takes a while to free, which happens when its last handle closes. Windows replaces no open file."""
    old = published.open("rb") if os.name == "posix" and published.exists() else None
    try:
        _move(new, published)
    finally:
        if old is not None:
            threading.Thread(target=old.close).start()


def _move(new: Path, published: Path) -> None:
    try:
        new.replace(published)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        beside = published.with_name(f".{published.name}.unfinished")  # A link leads to another disk.
        try:
            shutil.copyfile(new, beside)
            with beside.open("rb+") as file:
                os.fsync(file.fileno())
            _give_access_of(new, beside)
            beside.replace(published)
        finally:
            beside.unlink(missing_ok=True)
        new.unlink()


def _give_access_of(old: Path, new: Path) -> None:
    """A dashboard's user often reads through the group. Only root may give a file to another owner."""
    if hasattr(os, "chown"):
        for owner in (-1, old.stat().st_uid):
            with suppress(PermissionError):
                os.chown(new, owner, old.stat().st_gid)
    shutil.copymode(old, new)


def _waiting_files(workspace: Workspace) -> tuple[Path, Path]:
    """A finished warehouse that could not be put in place, and the stamp of the published file that it came from."""
    return workspace.private / "waiting.duckdb", workspace.private / "waiting.json"


def publish_waiting(workspace: Workspace, say: Callable[[str], None]) -> None:
    waiting, base = _waiting_files(workspace)
    if not waiting.exists():
        return
    say("Publishing what an earlier command could not")
    try:
        _replace(workspace, waiting, json.loads(base.read_text()))
    except PermissionError as error:
        raise _held_open(workspace) from error
    except KnockonError as error:
        raise KnockonError(
            f"{waiting} holds an earlier command's work, but another program has written to {workspace.published} "
            "since, or has it open for writing. Close that program. If that does not help, delete the former and "
            "repeat that command."
        ) from error


def _held_open(workspace: Workspace) -> KnockonError:
    return KnockonError(
        f"{workspace.published} cannot be replaced while a program holds it open. It is unchanged, and the new "
        "warehouse is kept. Disconnect that program: `knockon refresh`, or any command that writes, then publishes it."
    )


def recover_log(published: Path, let_go: Callable[[], None]) -> None:
    """Fold a write-ahead log that some tool left into its own database: replayed into a newer one, it corrupts it."""
    log = _log_of(published)
    if not log.exists():
        return
    let_go()
    cause = "its database is gone"
    if published.exists():
        try:
            with connect(published) as connection:
                connection.execute("checkpoint")
            cause = "DuckDB could not apply it"
        except duckdb.Error as error:
            cause = str(error)
    if log.exists():
        raise KnockonError(
            f"{log} is a write-ahead log of another program's changes, and knockon never publishes over one. "
            f"Close that program, or move the log away to give up those changes. ({cause})"
        )


def _log_of(database: Path) -> Path:
    return database.with_name(database.name + ".wal")


def stamp(path: Path) -> list[int] | None:
    return [path.stat().st_mtime_ns, path.stat().st_size] if path.exists() else None
