"""Puts files into the `raw` schema, and keeps the record of which are there."""

import json
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import chain, islice
from pathlib import Path
from typing import Any

import polars as pl
from duckdb import DuckDBPyConnection

from knockon.warehouse.digests import sha256_of
from knockon.warehouse.errors import UnreadableFile, naming
from knockon.warehouse.ingest import deliveries, versions
from knockon.warehouse.ingest.frames import label_of
from knockon.warehouse.ingest.readers import GRAINS, read_file
from knockon.warehouse.ingest.readers.cells import header_key
from knockon.warehouse.ingest.readers.layout import Layout
from knockon.warehouse.ingest.readers.rows import Rows
from knockon.warehouse.ingest.readers.streams import streams_in
from knockon.warehouse.ingest.readers.unused import Leftovers
from knockon.warehouse.ingest.versions import as_text, stamp_of
from knockon.warehouse.settings import LoadOptions, Mapping, carried_by
from knockon.warehouse.store.carrying import add_raw_columns
from knockon.warehouse.store.publishing import Draft
from knockon.warehouse.store.schema import append

# A line number's upper digits tell the tables of an archive or a workbook apart.
_LINES_A_PART = 10**10
_MAX_REJECTED_ROWS = 1_000_000


@dataclass
class LoadedFile:
    path: Path
    file_id: int | None = None  # None if the same content was loaded before.
    layouts: set[type[Layout]] = field(default_factory=set)
    # Those of an earlier version, which this one was read with.
    kept_options: dict[str, Any] = field(default_factory=dict)
    headers: set[tuple[str, ...]] = field(default_factory=set)
    counts: Counter[str] = field(default_factory=Counter)
    known_at: datetime | None = None  # What its own column says.
    leftovers: Leftovers = field(default_factory=Leftovers)


def load_file(
    draft: Draft, path: Path, given: LoadOptions, mappings: dict[str, Mapping], on_new_rows: Callable[[], None]
) -> LoadedFile:
    """Load one file whole or not at all."""
    with naming(label_of(draft.workspace, path)):
        streams_in(path)  # Refuses what is past the limits before it is hashed.
        stamp, last, loaded = stamp_of(path), None, LoadedFile(path)
        if not draft.is_empty:
            versions.follow_move(draft, path)
            last = versions.last_version(draft.reader(), path)
        same = last if last and (last.stamp == stamp or last.sha256 == sha256_of(path)) else None
        stated = given.model_dump(exclude_none=True, exclude={"replace"})
        earlier = {} if last is None else (last.options if same else last.options.hints).model_dump(exclude_none=True)
        options = LoadOptions(**earlier | stated)
        if same and not given.replace and same.is_read_as(options, mappings):
            return loaded
        loaded.kept_options = options.hints.model_dump(exclude_none=True, exclude=set(stated))
        draft.start_copying()
        batches = read_file(path, options.hints, mappings, loaded.leftovers)
        first = list(islice(batches, 1))  # Most bad files show here, before the build is prepared.
        on_new_rows()
        with ThreadPoolExecutor(1) as hasher, draft.transaction() as connection:
            add_raw_columns(connection, carried_by(mappings))
            sha256 = hasher.submit(sha256_of, path)
            [(file_id,)] = connection.execute("select coalesce(max(file_id), 0) + 1 from raw.files").fetchall()
            _insert_rows(connection, loaded, file_id, chain(first, batches))
            if stamp_of(path) != stamp:
                raise UnreadableFile("changed while it was being read; load it once it is whole")
            void = "select file_id from raw.files where path = ? and (? or file_id = ? or rows_read = 0)"
            for (old_id,) in connection.execute(void, [as_text(path), given.replace, same and same.file_id]).fetchall():
                forget_file(connection, old_id)
            record = {
                "workspace_path": versions.workspace_path(draft.workspace, path),
                "sha256": sha256.result(),
                "stamp": stamp,
                "hints": options.model_dump_json(exclude_none=True, exclude={"replace"}),
                "mapping": versions.fitting_mappings(list(loaded.headers), mappings),
            }
            _record(connection, loaded, record)
            changed_at = (same and same.changed_at) or versions.modified_at(stamp)
            for source in sorted({layout.source.table for layout in loaded.layouts}):
                stated_at = options.known_at or loaded.known_at
                deliveries.register(connection, source, file_id, changed_at, stated_at)
            return loaded


def _insert_rows(
    connection: DuckDBPyConnection, loaded: LoadedFile, file_id: int, batches: Iterable[tuple[str, Rows]]
) -> None:
    loaded.file_id, counts = file_id, loaded.counts
    parts: dict[str, int] = {}
    first_rejected = None
    for part, rows in batches:
        parsed, first_line = rows.layout.spread(rows.parsed), parts.setdefault(part, len(parts)) * _LINES_A_PART
        if rows.layout.header.has("known_at"):
            stated = parsed.select(pl.col("known_at").struct["at"].max()).item()
            loaded.known_at = max(filter(None, (loaded.known_at, stated)), default=None)
        rejected = pl.DataFrame(
            rows.rejected, {"line": pl.Int64, "reason": pl.String, "content": pl.String}, orient="row"
        )
        for table, frame in (
            (rows.layout.source.table, parsed.drop("known_at", strict=False)),
            ("unreadable_rows", rejected),
            *([] if rows.doubted is None else [("doubted_values", rows.doubted)]),
        ):
            append(connection, f"raw.{table}", frame.with_columns(pl.col("line") + first_line, file_id=file_id))
        loaded.layouts.add(type(rows.layout))
        loaded.headers.add(tuple(map(header_key, rows.layout.header.names)))
        counts.update(parsed=len(rows.parsed), rejected=len(rows.rejected), footers=rows.footers)
        first_rejected = first_rejected or min(rows.rejected, default=None)
        if counts["rejected"] > _MAX_REJECTED_ROWS:
            break
    if first_rejected and (not counts["parsed"] or counts["rejected"] > _MAX_REJECTED_ROWS):
        extent = f"more than {_MAX_REJECTED_ROWS:,} rows that cannot" if counts["parsed"] else "no row that can"
        raise UnreadableFile(f"has {extent} be read. Line {first_rejected.line}: {first_rejected.reason}")


def _record(connection: DuckDBPyConnection, loaded: LoadedFile, record: dict[str, Any]) -> None:
    record = record | {
        "file_id": loaded.file_id,
        "path": as_text(loaded.path),
        "kind": "+".join(sorted({layout.source.table for layout in loaded.layouts})),
        "headers": json.dumps(sorted(loaded.headers)),
        "reader_digest": versions.reader_digest(),
        "is_simulated": any("simulated" in keys for keys in loaded.headers),
        "rows_read": loaded.counts["parsed"] + loaded.counts["rejected"],
        "rows_superseded": 0,
        "rows_disagreed": 0,
        "is_superseded": False,
        "unused_columns": ", ".join(loaded.leftovers.columns) or None,
        "footer_lines": loaded.counts["footers"],
        "loaded_at_utc": datetime.now(UTC).replace(tzinfo=None),
    }
    append(connection, "raw.files", pl.DataFrame([record]))
    connection.execute("delete from raw.unloaded_files where sha256 = ?", [record["sha256"]])


def forget_file(connection: DuckDBPyConnection, file_id: int) -> int:
    """Remove a file's rows and its record, and count the rows."""
    deleted = [
        connection.execute(f"delete from raw.{table} where file_id = ?", [file_id]).fetchall()[0][0]
        for table in (*GRAINS, "unreadable_rows", "doubted_values", "deliveries", "files")
    ]
    return sum(deleted[:-3])
