"""Finds what is on record of a file's path, and whether reading the file again would give anything new."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from duckdb import DuckDBPyConnection

from knockon.warehouse.digests import files_digest, sha256_of
from knockon.warehouse.ingest.readers.headers import mappings_that_fit
from knockon.warehouse.settings import LoadOptions, Mapping
from knockon.warehouse.store.publishing import Draft
from knockon.warehouse.store.workspace import PROJECT, Workspace


@dataclass(frozen=True)
class Version:
    """The version of a file that was loaded last."""

    file_id: int
    sha256: str
    stamp: str | None
    options: LoadOptions
    mapping: str | None
    headers: str | None
    reader_digest: str | None
    changed_at: datetime | None

    def is_read_as(self, options: LoadOptions, mappings: dict[str, Mapping]) -> bool:
        return (
            self.reader_digest == reader_digest()
            and self.options == options
            and self.mapping == fitting_mappings(json.loads(self.headers or "[]"), mappings)
        )


def last_version(connection: DuckDBPyConnection, path: Path) -> Version | None:
    found = connection.execute(
        "select file_id, sha256, stamp, hints, mapping, headers, reader_digest, changed_at_utc"
        " from raw.files left join raw.deliveries using (file_id) where path = ? order by file_id desc limit 1",
        [as_text(path)],
    ).fetchone()
    if found is None:
        return None
    file_id, sha256, stamp, options, *rest = found
    return Version(file_id, sha256, stamp, LoadOptions.model_validate_json(options), *rest)


@cache
def reader_digest() -> str:
    return files_digest(PROJECT / "warehouse" / "ingest" / "readers", pattern="*.py")


def fitting_mappings(headers: Sequence[Sequence[str]], mappings: dict[str, Mapping]) -> str | None:
    fitting = {
        m.model_dump_json(exclude={"encoding"}) for keys in headers for m in mappings_that_fit(keys, mappings).values()
    }
    return "\n".join(sorted(fitting)) or None


def follow_move(draft: Draft, path: Path) -> None:
    """Give a file its history back after it, or the whole workspace, has been moved or copied."""
    namesakes = (
        draft.reader()
        .execute(
            "select path, workspace_path, sha256 from raw.files where parse_filename(path) = parse_filename(?) order by file_id",
            [as_text(path)],
        )
        .fetchall()
    )
    if any(old == as_text(path) for old, _, _ in namesakes):
        return
    place = workspace_path(draft.workspace, path)
    moved = [old for old, old_place, _ in namesakes if old_place == place]
    gone = {sha256: old for old, _, sha256 in namesakes if not Path(old).exists()}
    if not moved and gone and (old := gone.get(sha256_of(path))):
        moved = [old]
    if moved:
        with draft.transaction() as connection:
            connection.execute(
                "update raw.files set path = $new, workspace_path = $place where list_contains($old, path)",
                {"new": as_text(path), "old": moved, "place": place},
            )


def workspace_path(workspace: Workspace, path: Path) -> str:
    with suppress(ValueError):  # On Windows there is no way from one drive to another.
        path = Path(os.path.relpath(path, workspace.root))
    return as_text(path).replace(os.sep, "/")


def stamp_of(path: Path) -> str:
    """The change time is there for copies that keep the modification time."""
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def modified_at(stamp: str) -> datetime:
    return datetime.fromtimestamp(int(stamp.split()[1]) / 1e9, UTC).replace(tzinfo=None)


def as_text(path: Path) -> str:
    return str(path).encode(errors="surrogateescape").decode(errors="replace")
