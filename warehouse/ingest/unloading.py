"""Takes loaded files out again."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from knockon.warehouse.digests import sha256_of
from knockon.warehouse.errors import KnockonError
from knockon.warehouse.ingest.frames import file_name
from knockon.warehouse.ingest.loading import forget_file
from knockon.warehouse.ingest.versions import as_text
from knockon.warehouse.store.publishing import Draft


class FileRecord(NamedTuple):
    file_id: int
    path: str
    loaded_at: str


def find_loaded(connection: DuckDBPyConnection, paths: Sequence[Path], file_ids: Sequence[int]) -> list[FileRecord]:
    """A path names a file or a folder as it was when loaded, or else a file by its name alone."""
    listing = "select file_id, path, strftime(loaded_at_utc, '%Y-%m-%d %H:%M UTC') from raw.files"
    listing += " where not is_superseded order by file_id"
    loaded = [FileRecord(*row) for row in connection.execute(listing).fetchall()]
    found = [file for file in loaded if file.file_id in file_ids]
    if unknown := set(file_ids) - {file.file_id for file in found}:
        raise KnockonError(f"No loaded file has the id {min(unknown)}. ops.files lists them.")
    for path in paths:
        whole = Path(as_text(path.resolve()))
        within = [file for file in loaded if whole in Path(file.path).parents]
        named = [file for file in loaded if Path(file.path) == whole]
        named = named or [
            file for file in loaded if not within and Path(file.path).name in (str(path), file_name(str(path)))
        ]
        if len(named) > 1:
            choices = [f"  --id {file.file_id}: {file.path}, loaded {file.loaded_at}" for file in named]
            raise KnockonError("\n".join([f"{path} names {len(named)} loaded files. Choose among them:", *choices]))
        if not (named or within):
            raise KnockonError(f"{path} is not loaded. ops.files lists what is.")
        found += named + within
    return sorted(set(found))


def unload_file(draft: Draft, file: FileRecord) -> int:
    """Remove a file's rows and count them. It is noted, or the next refresh would load it again from the inbox."""
    with draft.transaction() as connection:
        connection.execute(
            "insert into raw.unloaded_files select path, sha256 from raw.files where file_id = ?", [file.file_id]
        )
        # The versions that it replaced have no rows left, and must not pass for loaded.
        emptied = "select file_id from raw.files where path = ? and is_superseded"
        for (file_id,) in connection.execute(emptied, [file.path]).fetchall():
            forget_file(connection, file_id)
        # Nor must those that have lost some.
        connection.execute(
            "update raw.files set reader_digest = null where path = ? and rows_superseded > 0", [file.path]
        )
        return forget_file(connection, file.file_id)


def was_unloaded(connection: DuckDBPyConnection, path: Path) -> bool:
    hashes = connection.execute(
        "select sha256 from raw.unloaded_files where parse_filename(path) = parse_filename(?)", [as_text(path)]
    ).fetchall()
    return bool(hashes) and (sha256_of(path),) in hashes
