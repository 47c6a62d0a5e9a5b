"""Text with a separator between its values."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv
from loky import cpu_count

from knockon.warehouse.errors import UnreadableFile
from knockon.warehouse.ingest.readers.grids import FOOTER, HEAD_ROWS, Cells, cells_of, is_blank
from knockon.warehouse.ingest.readers.streams import MAX_LINE_BYTES, Stream

_MOST_LINES_IN_A_VALUE = 20
_WORKERS = min(cpu_count(), 8)
csv.field_size_limit(MAX_LINE_BYTES)


class DelimitedGrid:
    def __init__(self, stream: Stream, encoding: str, head: str) -> None:
        self._stream, self._encoding = stream, encoding
        lines = _lines(head)[:HEAD_ROWS]
        self._separator = max(",;\t|", key=lambda separator: _evenness(lines, separator))
        records = list(_records(lines, self._separator, None))
        self.head = [values for _, values, _ in records]
        self._last_lines = [index + content.count("\n") + 1 for index, _, content in records]
        self.decimal_mark = _decimal_mark(self.head, self._separator)
        self._has_padding = sum(f'{self._separator} "' in line for line in lines) > 0

    def cells(self, header_row: int, wanted: Sequence[int]) -> Iterator[Cells]:
        header = self.head[header_row]
        width = max(i for i, name in enumerate(header) if name.strip()) + 1
        # BTS ends each line with a separator, which some copies have lost in the header or in the rows.
        widths = Counter(len(row) for row in self.head[header_row:] if len(row) >= width)
        fields = widths.most_common(1)[0][0]
        next_line, block = self._last_lines[header_row] + 1, b""
        pending: deque[Future[Cells]] = deque()
        with ThreadPoolExecutor(_WORKERS) as pool:
            for index, block in enumerate(self._stream.blocks(self._encoding)):
                body = b"".join(block.splitlines(keepends=True)[next_line - 1 :]) if index == 0 else block
                count = _count_lines(body)
                pending.append(pool.submit(self._parse, body, next_line, count, width, fields, wanted))
                next_line += count
                if len(pending) > 2 * _WORKERS:
                    yield pending.popleft().result()
            self._check_ending(block, width)
            yield from (future.result() for future in pending)

    def _parse(self, block: bytes, first: int, count: int, width: int, fields: int, wanted: Sequence[int]) -> Cells:
        lines = cache(lambda: _lines(block.decode(errors="replace")))
        table = None if self._has_padding else self._parse_regular(block, width, fields, wanted)
        if table is not None and table.num_rows == count:
            columns = {i: table[str(i)].combine_chunks() for i in wanted}
            return Cells(columns, np.arange(first, first + count), lambda row: lines()[row].rstrip("\r\n"))
        records = _records(lines(), self._separator, width)
        return cells_of(((first + index, values, content) for index, values, content in records), width, wanted)

    def _parse_regular(self, block: bytes, width: int, fields: int, wanted: Sequence[int]) -> pa.Table | None:
        """Parse at Arrow's speed, or give None for a block with a line that does not fit the header."""
        beyond = [str(i) for i in range(width, fields)]
        names = [*map(str, wanted), *beyond]
        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(block),
                pyarrow.csv.ReadOptions(
                    use_threads=False, block_size=len(block) + 1, column_names=list(map(str, range(fields)))
                ),
                pyarrow.csv.ParseOptions(delimiter=self._separator, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(
                    include_columns=names, column_types=dict.fromkeys(names, pa.dictionary(pa.int32(), pa.binary()))
                ),
            )
        except pa.ArrowInvalid:
            return None
        overflows = any(cell.strip() for name in beyond for cell in table[name].combine_chunks().dictionary.to_pylist())
        return None if overflows else table

    def _check_ending(self, block: bytes, width: int) -> None:
        last = block[max(block.rfind(b"\n"), block.rfind(b"\r")) + 1 :].decode(errors="replace")
        if is_blank(last) or FOOTER.match(last):
            return
        [(_, values, _)] = _records([last], self._separator, None)
        # A single value is a cut row only if it starts as the rows do.
        starts = {_shape(row[0])[: len(last)] for row in self.head[1:] if len(row) > 1}
        is_prose = len(values) == 1 and (len(last.split()) > 2 or _shape(last.strip('"')) not in starts)
        if (len(values) < width and not is_prose) or last.count('"') % 2:
            raise UnreadableFile(
                f"is cut short: it ends in the middle of a row, at field {len(values)} of {width}; get it again"
            )


def _shape(cell: str) -> str:
    return re.sub(r"\d", "0", re.sub(r"[^\W\d]", "A", cell))


def _count_lines(block: bytes) -> int:
    # In pieces that stay in the cache, this is several times faster than bytes.count.
    values, piece = np.frombuffer(block, np.uint8), 1 << 17
    ends = sum(int(np.count_nonzero(values[start : start + piece] == 10)) for start in range(0, len(values), piece))
    return ends + (not block.endswith(b"\n"))


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)


def _records(lines: list[str], separator: str, width: int | None) -> Iterator[tuple[int, list[str], str]]:
    """Each record's first line, values and text. A stray quote spoils its own line and swallows no other."""
    index = 0
    while index < len(lines):
        window = lines[index : index + (_MOST_LINES_IN_A_VALUE if lines[index].count('"') % 2 else 1)]
        reader = csv.reader(window, delimiter=separator, skipinitialspace=True)
        try:
            values, taken = next(reader), reader.line_num
        except csv.Error as error:
            raise UnreadableFile(f"has a line of more than {MAX_LINE_BYTES >> 20} MB, which is the limit") from error
        swallows_rows = any(value.count(separator) >= len(values) - 1 > 0 for value in values if "\n" in value)
        if taken > 1 and (swallows_rows or len(values) < (width or 0)):
            values, taken = next(csv.reader(window[:1], delimiter=separator, skipinitialspace=True)), 1
        yield index, values, "".join(islice(window, taken)).rstrip("\r\n")
        index += taken


def _evenness(lines: list[str], separator: str) -> tuple[int, int]:
    """How many lines this separator splits into the same number of values, and that number."""
    widths = Counter(len(values) for _, values, _ in _records(lines, separator, None) if len(values) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _decimal_mark(rows: list[list[str]], separator: str) -> str:
    """The mark that stands before anything but three digits. Failing that, semicolons go with decimal commas."""
    pattern = re.compile(r" ?-?(?:\d+|\d{1,3}(?:[., ]\d{3})+)([.,])(?:\d{1,2}|\d{4,}) ?")
    marks = Counter(match[1] for row in rows for cell in row if (match := pattern.fullmatch(cell)))
    return marks.most_common(1)[0][0] if marks else "," if separator == ";" else "."
