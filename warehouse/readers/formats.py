"""Tells a file's format from its content, and opens it as grids."""

import io
import re
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knockon.warehouse.errors import UnreadableFile
from knockon.warehouse.readers.delimited import DelimitedGrid
from knockon.warehouse.readers.grids import HEAD_ROWS, Cells, Grid, RowGrid
from knockon.warehouse.readers.reports import holds_reports, report_grids
from knockon.warehouse.readers.streams import HEAD_BYTES, Stream


def open_grids(stream: Stream) -> list[Grid]:
    head = stream.head()
    if not head.strip():
        raise UnreadableFile("is empty")
    if head.startswith(b"PAR1"):
        return [ParquetGrid(stream)]
    if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _worksheets(stream)
    encoding = stream.encoding()
    text = next(stream.blocks(encoding, HEAD_BYTES)).decode(errors="replace").lstrip("\ufeff")
    if text.startswith("ERROR"):
        raise UnreadableFile(f"is a service's error message, not data: {text.splitlines()[0][:200]!r}")
    if holds_reports(text):
        return report_grids(stream.whole().decode(encoding, errors="replace"))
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

    try:
        workbook = fastexcel.read_excel(stream.whole())
        sheets = [
            workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_arrow()
            for name in workbook.sheet_names
        ]
    except fastexcel.FastExcelError as error:
        raise UnreadableFile(f"is not a workbook that can be read ({str(error).splitlines()[0]})") from error
    # A cell that holds only a time of day comes with the day on which spreadsheets start to count.
    dateless = re.compile(r"^1899-12-3[01] ")
    grids: list[Grid] = [
        RowGrid([[dateless.sub("", cell) for cell in _as_text(row)] for row in sheet.to_pylist()])
        for sheet in sheets
        if sheet.num_rows
    ]
    if not grids:
        raise UnreadableFile("is empty")
    return grids


def _html_table(page: str) -> Grid:
    import lxml.html

    if page.lower().count("<table") > page.lower().count("</table"):
        raise UnreadableFile("is cut short: its table never ends; get it again")
    rows = [
        [
            " ".join(" ".join(cell.itertext()).split())
            for cell in row.xpath("td|th")
            for _ in range(1 if len(row) == 1 else min(int(re.sub(r"\D", "", cell.get("colspan", "")) or 1), 200))
        ]
        for row in lxml.html.fromstring(page.encode(), parser=lxml.html.HTMLParser(encoding="utf-8")).iter("tr")
    ]
    if not rows:
        raise UnreadableFile("is a web page without a table")
    return RowGrid(rows)
