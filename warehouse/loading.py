"""Puts files into the `raw` schema, and keeps the record of which are there."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

import polars as pl
from duckdb import DuckDBPyConnection

from knockon.warehouse.building import warm_up
from knockon.warehouse.errors import UnreadableFile, UserError, naming
from knockon.warehouse.publishing import Draft
from knockon.warehouse.readers import LAYOUTS, read_file
from knockon.warehouse.readers.layout import Layout
from knockon.warehouse.readers.rows import Rows
from knockon.warehouse.readers.streams import is_data_file, streams_in
from knockon.warehouse.schema import append
from knockon.warehouse.settings import FileHints, Mapping

# A line number's upper digits tell the tables of an archive or a workbook apart.
_LINES_A_PART = 10**10
_MAX_REJECTED_ROWS = 1_000_000
_ROW_TABLES = sorted({layout.table for layout in LAYOUTS})


@dataclass
class LoadedFile:
    path: Path
    file_id: int | None = None  # None if the same content was loaded before.
    layouts: set[type[Layout]] = field(default_factory=set)
    rows_replaced: int = 0


def find_files(paths: Iterable[Path]) -> tuple[list[Path], list[Path]]:
    """The files to load, and those in folders that are passed over for their names."""
    files: list[Path] = []
    passed_over: list[Path] = []
    for path in paths:
        if not path.exists():
            raise UserError(f"{path} does not exist.")
        if not path.is_dir():
            files.append(path)
            continue
        for file in sorted(file for file in path.rglob("*") if file.is_file()):
            (files if is_data_file(file.relative_to(path).as_posix()) else passed_over).append(file)
    return list(dict.fromkeys(file.resolve() for file in files)), passed_over


def load_file(draft: Draft, path: Path, hints: FileHints, mappings: dict[str, Mapping]) -> LoadedFile:
    """Load one file whole or not at all."""
    with naming(path):
        streams_in(path)  # Refuses what is past the limits before it is hashed.
        stamp = stamp_of(path)
        if not draft.is_empty:
            _follow_move(draft, path)
            if _is_loaded(draft.reader(), path, stamp, hints, mappings):
                return LoadedFile(path)
        batches = read_file(path, hints, mappings)
        first = list(islice(batches, 1))  # Most bad files show here, before anything costly has started.
        warm_up(draft)
        with ThreadPoolExecutor(1) as hasher, draft.transaction() as connection:
            loaded = _insert(connection, path, hasher.submit(sha256_of, path), stamp, hints, chain(first, batches))
            if stamp_of(path) != stamp:
                raise UnreadableFile("changed while it was being read; load it once it is whole")
            return loaded


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def stamp_of(path: Path) -> str:
    """The change time is there for copies that keep the modification time."""
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _follow_move(draft: Draft, path: Path) -> None:
    """Otherwise moving a workspace would load its whole inbox a second time."""
    namesakes = "select path, sha256 from raw.files where parse_filename(path) = parse_filename(?) order by file_id"
    known = dict(draft.reader().execute(namesakes, [as_text(path)]).fetchall())
    gone = {sha256: old for old, sha256 in known.items() if not Path(old).exists()}
    if gone and as_text(path) not in known and (old := gone.get(sha256_of(path))):
        with draft.transaction() as connection:
            for table in ("raw.files", "ops.files"):
                connection.execute(f"update {table} set path = ? where path = ?", [as_text(path), old])


def _is_loaded(
    connection: DuckDBPyConnection, path: Path, stamp: str, hints: FileHints, mappings: dict[str, Mapping]
) -> bool:
    """Whether this path's newest version has this content, and would be read in the same way again."""
    newest = connection.execute(
        "select sha256, hints, mapping, stamp from raw.files where path = ? order by file_id desc limit 1",
        [as_text(path)],
    ).fetchone()
    if newest is None or (newest[3] != stamp and newest[0] != sha256_of(path)):
        return False
    earlier = FileHints.model_validate_json(newest[1])
    is_same_hints = earlier.model_copy(update=hints.model_dump(exclude_none=True)) == earlier
    return is_same_hints and (newest[2] is None or newest[2] in map(_mapping_key, mappings.values()))


def _mapping_key(mapping: Mapping) -> str:
    return mapping.model_dump_json()


def _insert(
    connection: DuckDBPyConnection,
    path: Path,
    sha256: Future[str],
    stamp: str,
    hints: FileHints,
    batches: Iterable[tuple[str, Rows]],
) -> LoadedFile:
    [(file_id,)] = connection.execute("select coalesce(max(file_id), 0) + 1 from raw.files").fetchall()
    loaded = LoadedFile(path, file_id)
    counts: Counter[str] = Counter()
    parts: dict[str, int] = {}
    first_rejected, mapping = None, None
    for part, rows in batches:
        _append_rows(connection, rows, file_id, parts.setdefault(part, len(parts)) * _LINES_A_PART)
        loaded.layouts.add(type(rows.layout))
        counts.update(parsed=len(rows.parsed), rejected=len(rows.rejected), footers=rows.footers)
        counts["simulated"] += "SIMULATED" in map(str.upper, rows.layout.header.names)
        first_rejected = first_rejected or min(rows.rejected, default=None)
        mapping = mapping or rows.layout.header.mapping
        if counts["rejected"] > _MAX_REJECTED_ROWS:
            break
    if first_rejected and (not counts["parsed"] or counts["rejected"] > _MAX_REJECTED_ROWS):
        extent = f"more than {_MAX_REJECTED_ROWS:,} rows that cannot" if counts["parsed"] else "no row that can"
        raise UnreadableFile(f"has {extent} be read. Line {first_rejected.line}: {first_rejected.reason}")
    kind = "+".join(sorted({layout.kind for layout in loaded.layouts}))
    connection.execute(
        "insert into raw.files by name select ? as file_id, ? as path, ? as kind, ? as sha256, ? as stamp, ? as hints,"
        " ? as mapping, ? as is_simulated, ? as rows_read, 0 as rows_superseded, ? as footer_lines, "
        "now()::timestamp as loaded_at_utc",
        [
            *(
                file_id,
                as_text(path),
                kind,
                sha256.result(),
                stamp,
                hints.model_dump_json(),
                mapping and _mapping_key(mapping),
            ),
            *(counts["simulated"] > 0, counts["parsed"] + counts["rejected"], counts["footers"]),
        ],
    )
    connection.execute("delete from raw.unloaded_files where sha256 = ?", [sha256.result()])
    earlier = "select file_id, sha256 = ? or rows_read = 0 from raw.files where path = ? and file_id < ?"
    for old_id, is_void in connection.execute(earlier, [sha256.result(), as_text(path), file_id]).fetchall():
        loaded.rows_replaced += _replace(connection, old_id, file_id, sorted(loaded.layouts, key=str), is_void)
    return loaded


def _append_rows(connection: DuckDBPyConnection, rows: Rows, file_id: int, first_line: int) -> None:
    rejected = pl.DataFrame(rows.rejected, {"line": pl.Int64, "reason": pl.String, "content": pl.String}, orient="row")
    for table, frame in ((rows.layout.table, rows.layout.spread(rows.parsed)), ("unreadable_rows", rejected)):
        append(connection, f"raw.{table}", frame.with_columns(pl.col("line") + first_line, file_id=file_id))


def _replace(
    connection: DuckDBPyConnection, old_id: int, new_id: int, layouts: Sequence[type[Layout]], is_void: bool
) -> int:
    """Remove what a path's new version corrects of an older one, and count those rows.

    BTS and the Mesonet give every download one name, and feeds overwrite one file with a moving window. So a new
    version replaces the old one whole only where it covers the same ground; otherwise, only the days that both hold.
    """
    if is_void:
        return forget_file(connection, old_id)
    replaced = 0
    for layout in layouts:
        table, day, subject = f"raw.{layout.table}", layout.day_sql, layout.subject_sql
        span = f"select min({day}), max({day}), list(distinct {subject}) from {table} where file_id = ?"
        old_first, old_last, old_subjects = connection.execute(span, [old_id]).fetchall()[0]
        new_first, new_last, new_subjects = connection.execute(span, [new_id]).fetchall()[0]
        if not set(old_subjects or ()) & set(new_subjects or ()):
            continue
        is_dated = old_first is not None and new_first is not None
        moved_on = is_dated and new_first > old_first and new_last > old_last
        moved_back = is_dated and new_first < old_first and new_last < old_last
        if not (moved_on or moved_back):
            return replaced + forget_file(connection, old_id)
        overlap = f"delete from {table} where file_id = ? and {day} between ? and ?"
        [(count,)] = connection.execute(overlap, [old_id, new_first, new_last]).fetchall()
        connection.execute(
            "update raw.files set rows_superseded = rows_superseded + ? where file_id = ?", [count, old_id]
        )
        replaced += count
    return replaced


def forget_file(connection: DuckDBPyConnection, file_id: int) -> int:
    """Remove a file's rows and its record, and count the rows."""
    deleted = [
        connection.execute(f"delete from raw.{table} where file_id = ?", [file_id]).fetchall()[0][0]
        for table in (*_ROW_TABLES, "unreadable_rows", "files")
    ]
    return sum(deleted[:-1])


def as_text(path: Path) -> str:
    return str(path).encode(errors="surrogateescape").decode(errors="replace")
