"""Reads any file that knockon knows into rows for the `raw` schema."""

import importlib
import pkgutil
from collections.abc import Iterator
from pathlib import Path

from knockon.warehouse.errors import UnreadableFile
from knockon.warehouse.ingest.readers.formats import open_grids
from knockon.warehouse.ingest.readers.grids import Grid
from knockon.warehouse.ingest.readers.headers import UnknownTable, recognise
from knockon.warehouse.ingest.readers.layout import Layout
from knockon.warehouse.ingest.readers.rows import Rows, read_rows
from knockon.warehouse.ingest.readers.streams import Stream, streams_in
from knockon.warehouse.ingest.readers.unused import Leftovers
from knockon.warehouse.settings import FileHints, Mapping


def _find_layouts() -> list[type[Layout]]:
    """A reader is a `Layout` with a label, in any module of this folder."""
    modules = [importlib.import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)]
    classes = dict.fromkeys(each for module in modules for each in vars(module).values() if isinstance(each, type))
    return [each for each in classes if issubclass(each, Layout) and hasattr(each, "label")]


LAYOUTS = _find_layouts()
SOURCES = {layout.source.table: layout.source for layout in LAYOUTS}
GRAINS = {table: source.grain for table, source in SOURCES.items()}


def read_file(
    path: Path,
    hints: FileHints,
    mappings: dict[str, Mapping],
    leftovers: Leftovers | None = None,
    is_sample: bool = False,
) -> Iterator[tuple[str, Rows]]:
    """Batches of rows, each with the name of its table in the file: an archive or a workbook can hold several.

    What is not read is noted in `leftovers`.
    """
    leftovers = leftovers or Leftovers()
    for stream in streams_in(path, leftovers.parts):
        try:
            for part, grid, layout in _tables(stream, hints, mappings, leftovers.parts):
                leftovers.note(layout)
                yield from ((part, rows) for rows in read_rows(grid, layout, is_sample))
        except UnreadableFile as error:
            raise UnreadableFile(f"holds {stream.member}, which {error}" if stream.member else str(error)) from error


def _tables(
    stream: Stream, hints: FileHints, mappings: dict[str, Mapping], passed_over: list[str]
) -> Iterator[tuple[str, Grid, Layout]]:
    grids, unknown = open_grids(stream, hints.encoding), []
    for grid in grids:
        sheet = f"sheet {getattr(grid, 'name', '')!r}" if len(grids) > 1 else ""
        part = ", ".join(filter(None, (stream.member, sheet)))
        try:
            layout = recognise(grid, LAYOUTS, hints, mappings)
        except UnknownTable as error:  # A workbook may have sheets of notes beside its data.
            unknown.append(error)
            passed_over.append(part)
            continue
        yield part, grid, layout
    if len(unknown) == len(grids):
        raise unknown[0]
