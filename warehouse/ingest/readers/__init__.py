"""Reads any file that knockon knows into rows for the `raw` schema."""

import importlib
import pkgutil
from collections.abc import Iterator
from pathlib import Path

from knockon.warehouse.errors import UnreadableFile
from knockon.warehouse.ingest.readers.formats import open_grids
from knockon.warehouse.ingest.readers.headers import UnknownTable, recognise
from knockon.warehouse.ingest.readers.layout import Layout
from knockon.warehouse.ingest.readers.rows import Rows, read_rows
from knockon.warehouse.ingest.readers.streams import Stream, streams_in
from knockon.warehouse.settings import FileHints, Mapping


def _find_layouts() -> list[type[Layout]]:
    """A reader is a `Layout` with a label, in any module of this folder."""
    modules = [importlib.import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)]
    classes = dict.fromkeys(each for module in modules for each in vars(module).values() if isinstance(each, type))
    return [each for each in classes if issubclass(each, Layout) and hasattr(each, "label")]


LAYOUTS = _find_layouts()
SOURCES = {layout.source.table: layout.source for layout in LAYOUTS}
GRAINS = {table: source.grain for table, source in SOURCES.items()}


def read_file(path: Path, hints: FileHints, mappings: dict[str, Mapping]) -> Iterator[tuple[str, Rows]]:
    """Batches of rows, each with the name of its table in the file: an archive or a workbook can hold several."""
    for stream in streams_in(path):
        try:
            yield from _read_stream(stream, hints, mappings)
        except UnreadableFile as error:
            raise UnreadableFile(f"holds {stream.member}, which {error}" if stream.member else str(error)) from error


def _read_stream(stream: Stream, hints: FileHints, mappings: dict[str, Mapping]) -> Iterator[tuple[str, Rows]]:
    grids, unknown = open_grids(stream), []
    for sheet, grid in enumerate(grids):
        try:
            layout = recognise(grid, LAYOUTS, hints, mappings)
        except UnknownTable as error:  # A workbook may have sheets of notes beside its data.
            unknown.append(error)
            continue
        part = stream.member or (f"sheet {sheet + 1}" if len(grids) > 1 else "")
        yield from ((part, rows) for rows in read_rows(grid, layout))
    if len(unknown) == len(grids):
        raise unknown[0]
