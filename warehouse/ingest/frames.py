"""A pandas, Polars or Arrow frame is read as a Parquet file would be, and its name stands in for a path."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

import polars as pl
import pyarrow as pa

from knockon.warehouse.digests import sha256_of
from knockon.warehouse.errors import KnockonError
from knockon.warehouse.store.workspace import Workspace


@contextmanager
def as_file(workspace: Workspace, frame: Any, name: str | None) -> Iterator[Path]:
    """A path stays as it is. Frames without a name get one from their contents, so that none passes for another's version."""
    if isinstance(frame, Path):
        yield frame
        return
    import pyarrow.parquet

    (folder := _folder(workspace)).mkdir(parents=True, exist_ok=True)
    file = folder / ("unnamed" if name is None else file_name(name))
    try:
        try:
            pyarrow.parquet.write_table(_as_arrow(frame), file)
        except (pa.ArrowException, TypeError, ValueError) as error:
            raise KnockonError(f"The frame cannot be read as a table: {error}") from error
        if name is None:
            file = file.replace(folder / f"frame-{sha256_of(file)[:12]}")
        yield file
    finally:
        file.unlink(missing_ok=True)


def file_name(name: str) -> str:
    return re.sub(r'[%/\\:*?"<>|\0-\x1f]|[. ]$', lambda found: quote(found[0], safe="").replace(".", "%2E"), name)


def label_of(workspace: Workspace, path: Path) -> str:
    return f"The frame {path.name!r}" if path.parent == _folder(workspace) else str(path)


def _folder(workspace: Workspace) -> Path:
    return workspace.private.resolve() / "frames"


def _as_arrow(frame: Any) -> pa.Table:
    if (pandas := sys.modules.get("pandas")) and isinstance(frame, pandas.DataFrame):
        is_data = any(frame.index.names) or isinstance(frame.index, pandas.DatetimeIndex | pandas.PeriodIndex)
        frame = frame.to_timestamp() if isinstance(frame.index, pandas.PeriodIndex) else frame
        frame = frame.reset_index(drop=not is_data or set(frame.index.names) <= set(frame.columns))
        # Arrow refuses a column that mixes numbers and text, as one read from a spreadsheet does.
        columns = (column.astype("string") if column.dtype == object else column for _, column in frame.items())
        return pa.table([pa.array(column, from_pandas=True) for column in columns], list(map(str, frame.columns)))
    if isinstance(frame, pl.DataFrame):  # Parquet cannot hold its categories in their newest form.
        return frame.to_arrow(compat_level=pl.CompatLevel.oldest())
    return pa.table(frame)
