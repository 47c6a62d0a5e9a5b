"""Rows and columns of uninterpreted cells: what every table format gives to the readers."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa

HEAD_ROWS = 200
FOOTER = re.compile(
    r"\W*(((sub-?|grand )?total|summe|sources?|report created|notes?|合计|总计)\b|```|#)", re.IGNORECASE
)


class Rejected(NamedTuple):
    line: int
    reason: str
    content: str


@dataclass
class Cells:
    """Some rows of a table. Columns are dictionary-encoded, so that each distinct cell is parsed once."""

    columns: dict[int, pa.DictionaryArray]
    lines: np.ndarray
    content: Callable[[int], str]
    rejected: list[Rejected] = field(default_factory=list)
    footers: int = 0


class Grid(Protocol):
    head: list[list[str]]
    decimal_mark: str

    def cells(self, header_row: int, wanted: Sequence[int]) -> Iterator[Cells]:
        """The wanted columns of every row below the header."""


@dataclass
class RowGrid:
    """A table that is already in memory, such as a worksheet."""

    rows: list[list[str]]
    decimal_mark: str = "."
    lines: Sequence[int] = ()  # Each row's line in the file, where that is not its position.
    name: str = ""  # A worksheet's.

    def __post_init__(self) -> None:
        self.head = self.rows[:HEAD_ROWS]

    def cells(self, header_row: int, wanted: Sequence[int]) -> Iterator[Cells]:
        numbered = list(zip(self.lines or range(1, len(self.rows) + 1), self.rows, strict=True))
        rows = ((line, row, ",".join(row)) for line, row in numbered[header_row + 1 :])
        yield cells_of(rows, len(self.rows[header_row]), wanted)


class PartitionGrid:
    """A part of a partitioned table, with the columns that its folders' names hold, as in `Year=2022/Month=3`."""

    def __init__(self, grid: Grid, partitions: dict[str, str]) -> None:
        self._grid, self._values, self.decimal_mark = grid, list(partitions.values()), grid.decimal_mark
        self.head = [[*partitions, *grid.head[0]], *(self._values + row if any(row) else row for row in grid.head[1:])]

    def cells(self, header_row: int, wanted: Sequence[int]) -> Iterator[Cells]:
        added = len(self._values)
        for batch in self._grid.cells(header_row, [i - added for i in wanted if i >= added] or [0]):
            same = pa.array(np.zeros(len(batch.lines), np.int32))
            columns = {
                i: batch.columns[i - added] if i >= added else pa.DictionaryArray.from_arrays(same, [self._values[i]])
                for i in wanted
            }
            yield replace(batch, columns=columns)


def cells_of(rows: Iterable[tuple[int, list[str], str]], width: int, wanted: Sequence[int]) -> Cells:
    """Gather (line, values, text) rows, setting aside those that do not fit a header of this width."""
    kept, rejected, footers = [], [], 0
    for line, values, content in rows:
        if len(values) >= width and not any(value.strip() for value in values[width:]):
            kept.append((line, values, content))
        elif FOOTER.match(content):
            footers += 1
        elif not is_blank(content):
            rejected.append(Rejected(line, f"has {len(values)} fields where the header has {width}", content))
    columns = {i: pa.array([values[i] for _, values, _ in kept], pa.binary()).dictionary_encode() for i in wanted}
    lines = np.array([line for line, _, _ in kept], dtype=np.int64)
    return Cells(columns, lines, lambda row: kept[row][2], rejected, footers)


def is_blank(content: str) -> bool:
    return not content.strip(' \t\r\n,;|"\0\x1a\xa0')


def gathered(batches: Iterable[Cells], rows: int) -> Iterator[Cells]:
    """The same cells in batches of at least this many rows, which share their distinct values."""
    held: list[Cells] = []
    for batch in batches:
        held.append(batch)
        if sum(len(part.lines) for part in held) >= rows:
            yield _joined(held)
            held = []
    if held:
        yield _joined(held)


def _joined(parts: list[Cells]) -> Cells:
    starts = np.cumsum([0] + [len(part.lines) for part in parts])
    contents = [part.content for part in parts]

    def content(row: int) -> str:
        index = int(np.searchsorted(starts, row, side="right")) - 1
        return contents[index](row - int(starts[index]))

    return Cells(
        {i: pa.chunked_array([part.columns[i] for part in parts]).combine_chunks() for i in parts[0].columns},
        np.concatenate([part.lines for part in parts]),
        content,
        [row for part in parts for row in part.rejected],
        sum(part.footers for part in parts),
    )
