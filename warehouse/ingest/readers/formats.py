"""Tells a file's format from its content, and opens it as grids."""

import io
import json
import re
import zipfile
from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from knockon.warehouse.errors import UnreadableFile
from knockon.warehouse.ingest.readers.cells import header_key
from knockon.warehouse.ingest.readers.delimited import DelimitedGrid
from knockon.warehouse.ingest.readers.grids import HEAD_ROWS, Cells, Grid, PartitionGrid, RowGrid
from knockon.warehouse.ingest.readers.reports import holds_reports, report_grid
from knockon.warehouse.ingest.readers.streams import (
    HEAD_BYTES,
    MAX_IN_MEMORY_BYTES,
    Stream,
    check_packing,
    check_size,
    damage_named,
)

MAX_CELLS = 100_000_000
MAX_PARQUET_ROWS = 500_000_000


def open_grids(stream: Stream, encoding: str | None = None) -> list[Grid]:
    grids = _grids(stream, encoding)
    present = set(map(header_key, grids[0].head[0] if grids[0].head else ()))
    partitions = {name: value for name, value in stream.partitions().items() if header_key(name) not in present}
    return [PartitionGrid(grids[0], partitions)] if partitions and present and len(grids) == 1 else grids


def _grids(stream: Stream, encoding: str | None) -> list[Grid]:
    head = stream.head()
    if not head.strip():
        raise UnreadableFile("is empty")
    if head.startswith(b"PAR1"):
        return [ParquetGrid(stream)]
    if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _worksheets(stream)
    encoding = encoding or stream.encoding()
    text = next(stream.blocks(encoding, HEAD_BYTES)).decode(errors="replace").lstrip("\ufeff")
    if text.startswith("ERROR"):
        raise UnreadableFile(f"is a service's error message, not data: {text.splitlines()[0][:200]!r}")
    if holds_reports(text):
        return [report_grid(stream.whole().decode(encoding, errors="replace"))]
    if re.match(r'\s*(\[\s*)?{\s*"', text):
        return [_json_table(stream.whole().decode(encoding, errors="replace").lstrip("\ufeff"))]
    if re.match(r"\s*<(!|html|table|\?xml|head|meta|body)", text, re.IGNORECASE):
        return [_html_table(stream.whole().decode(encoding, errors="replace"))]
    return [DelimitedGrid(stream, encoding, text)]


class ParquetGrid:
    decimal_mark = "."

    def __init__(self, stream: Stream) -> None:
        import pyarrow.parquet

        try:
            self._file = pyarrow.parquet.ParquetFile(io.BytesIO(stream.whole()) if stream.member else stream.path)
        except (pa.ArrowInvalid, OSError) as error:
            raise UnreadableFile(f"is cut short or damaged ({error})") from error
        if self._file.metadata.num_rows > MAX_PARQUET_ROWS:
            raise UnreadableFile(f"has more than the limit of {MAX_PARQUET_ROWS:,} rows; split it")
        self._names = self._file.schema_arrow.names
        sample = next(self._batches(HEAD_ROWS, self._names), None)
        self.head = [self._names] + [_as_text(row) for row in (sample.to_pylist() if sample else [])]

    def cells(self, header_row: int, wanted: Sequence[int]) -> Iterator[Cells]:
        first = 1
        for batch in self._batches(1 << 18, [self._names[i] for i in wanted]):
            yield self._cells(batch, wanted, first)
            first += batch.num_rows

    def _cells(self, batch: pa.RecordBatch, wanted: Sequence[int], first: int) -> Cells:
        columns = {i: pc.dictionary_encode(batch[self._names[i]]) for i in wanted}
        lines = np.arange(first, first + batch.num_rows)
        return Cells(columns, lines, lambda row: ",".join(_as_text(batch.slice(row, 1).to_pylist()[0])))

    def _batches(self, rows: int, names: list[str]) -> Iterator[pa.RecordBatch]:
        try:
            yield from self._file.iter_batches(rows, columns=names)
        except (pa.ArrowInvalid, OSError) as error:
            raise UnreadableFile(f"is damaged ({error})") from error


def _as_text(row: dict[str, object]) -> list[str]:
    return ["" if value is None else str(value) for value in row.values()]


def _worksheets(stream: Stream) -> list[Grid]:
    import fastexcel

    content = stream.whole()
    if content.startswith(b"PK"):
        _check_workbook(content)
    try:
        workbook = fastexcel.read_excel(content)
        sheets = [
            workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_arrow()
            for name in workbook.sheet_names
        ]
    except fastexcel.FastExcelError as error:
        raise UnreadableFile(f"is not a workbook that can be read ({str(error).splitlines()[0]})") from error
    # A cell that holds only a time of day comes with the day on which spreadsheets start to count.
    dateless = re.compile(r"^1899-12-3[01] ")
    grids: list[Grid] = [
        RowGrid([[dateless.sub("", cell) for cell in _as_text(row)] for row in sheet.to_pylist()], name=name)
        for name, sheet in zip(workbook.sheet_names, sheets, strict=True)
        if sheet.num_rows
    ]
    if not grids:
        raise UnreadableFile("is empty")
    return grids


def _check_workbook(content: bytes) -> None:
    """A sheet is read as one rectangle, so a stray cell in a far corner would take gigabytes."""
    with damage_named(), zipfile.ZipFile(io.BytesIO(content)) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        check_size(unpacked, 4 * MAX_IN_MEMORY_BYTES)
        check_packing(unpacked, len(content))
        for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
            sheet = archive.read(name)
            # Only a cell with content counts: formatting often runs to the sheet's edge.
            places = pl.DataFrame({"place": [sheet.decode(errors="replace")]}).select(
                pl.col("place").str.extract_all(r'r="[A-Z]{1,3}\d{1,7}"[^>/]*>').explode()
            )["place"]
            column = places.str.extract("([A-Z]+)").unique().drop_nulls()
            width = max(
                (reduce(lambda total, letter: 26 * total + ord(letter) - 64, name, 0) for name in column), default=0
            )
            _check_cells(width * max(places.str.extract(r"(\d+)").drop_nulls().cast(int), default=0))


def _check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise UnreadableFile(
            f"spans more than the limit of {MAX_CELLS:,} cells; delete stray cells far from the table, or save it as CSV"
        )


def _json_table(text: str) -> Grid:
    """A list of objects, one a row."""
    try:
        entries = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UnreadableFile(f"is cut short, or is no JSON ({error})") from error
    if not (isinstance(entries, list) and all(isinstance(entry, dict) for entry in entries)):
        raise UnreadableFile("is JSON, but no list of objects")
    names = list(dict.fromkeys(name for entry in entries for name in entry))
    _check_cells(len(names) * len(entries))
    rows = (_as_text({name: entry.get(name) for name in names}) for entry in entries)
    return RowGrid([names, *rows], lines=range(len(entries) + 1))


def _html_table(page: str) -> Grid:
    import lxml.html

    if page.lower().count("<table") > page.lower().count("</table"):
        raise UnreadableFile("is cut short: its table never ends; get it again")
    spans = [
        [(cell, 1 if len(row) == 1 else _span(cell.get("colspan", ""))) for cell in row.xpath("td|th")]
        for row in lxml.html.fromstring(page.encode(), parser=lxml.html.HTMLParser(encoding="utf-8")).iter("tr")
    ]
    _check_cells(sum(span for row in spans for _, span in row))
    rows = [
        [text for cell, span in row for text in [" ".join(" ".join(cell.itertext()).split())] * span] for row in spans
    ]
    if not rows:
        raise UnreadableFile("is a web page without a table")
    return RowGrid(rows)


def _span(colspan: str) -> int:
    return min(int(re.sub(r"\D", "", colspan)[:9] or 1), 200)
