"""Reads any file that knockon knows into rows for the `raw` schema."""

from collections.abc import Iterator
from pathlib import Path

from knockon.warehouse.errors import UnreadableFile
from knockon.warehouse.readers.airport_ids import AirportIdTable
from knockon.warehouse.readers.asos import AsosTable
from knockon.warehouse.readers.aspm import AspmTable
from knockon.warehouse.readers.flights import FlightTable
from knockon.warehouse.readers.formats import open_grids
from knockon.warehouse.readers.headers import UnknownTable, recognise
from knockon.warehouse.readers.layout import Layout
from knockon.warehouse.readers.reports import MetarText
from knockon.warehouse.readers.rows import Rows, read_rows
from knockon.warehouse.readers.streams import Stream, streams_in
from knockon.warehouse.readers.surface import LayoutTable, SurfaceTable
from knockon.warehouse.readers.taf import TafTable, TafText
from knockon.warehouse.settings import FileHints, Mapping

LAYOUTS: list[type[Layout]] = [
    FlightTable,
    AirportIdTable,
    AsosTable,
    MetarText,
    TafText,
    TafTable,
    AspmTable,
    SurfaceTable,
    LayoutTable,
]
GRAINS = {layout.table: layout.grain for layout in LAYOUTS}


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
