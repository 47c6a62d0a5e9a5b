"""`load --dry-run`: how files would be read, from their first rows. It needs no warehouse, and writes nothing."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from knockon.flows.findings import Finding, Listing, Wording
from knockon.flows.loading.unused import describe_passed_over, describe_unused
from knockon.warehouse.errors import naming
from knockon.warehouse.ingest.finding import data_files
from knockon.warehouse.ingest.readers import read_file
from knockon.warehouse.ingest.readers.rows import Rows
from knockon.warehouse.ingest.readers.unused import Leftovers
from knockon.warehouse.settings import FileHints, Mapping

_MOST_FILES, _ROWS_SHOWN = 10, 3
_WORDING = Wording(
    recognised="{file} is read as {label}{how}. Of its first {rows:#row}, {rejected:,} would be rejected.",
    fields=Listing("", {"Field": "{field}", "From the column": "{column}", "First values, as read": "{values}"}),
    rejected="  Line {line} would be rejected: {reason}",
    doubted="  On line {line}, {field} {value:g} would be unknown, as it {reason}.",
    more="{files:#more file} not shown.",
    nothing="Nothing was loaded.",
)


def dry_run(paths: Sequence[Path], hints: FileHints, mappings: dict[str, Mapping]) -> list[Finding]:
    (files, passed_over), findings = data_files(paths), list[Finding]()
    for file in files[:_MOST_FILES]:
        leftovers = Leftovers()
        with naming(file):
            for part, rows in read_file(file, hints, mappings, leftovers, is_sample=True):
                findings += _described(", ".join(filter(None, (file.name, part))), rows, mappings)
        findings += describe_unused({file: leftovers})
    findings += [_WORDING("more", files=len(files) - _MOST_FILES)] * (len(files) > _MOST_FILES)
    return [*findings, *describe_passed_over(passed_over), _WORDING("nothing")]


def _described(file: str, rows: Rows, mappings: dict[str, Mapping]) -> Iterator[Finding]:
    layout, header = rows.layout, rows.layout.header
    how = "".join(f", through [mappings.{name}]" for name, mapping in mappings.items() if mapping is header.mapping)
    count = len(rows.parsed) + len(rows.rejected)
    yield _WORDING("recognised", file=file, label=layout.label, how=how, rows=count, rejected=len(rows.rejected))
    first = layout.shown(layout.spread(rows.parsed.head(_ROWS_SHOWN))).head(_ROWS_SHOWN)
    first = first.select(pl.selectors.all() - pl.selectors.struct()).drop("line")
    columns = {field: header.names[index].strip() for field, index in layout.positions().items()}
    values = {
        column.name: " | ".join("" if value is None else str(value) for value in column)
        for column in first
        if column.null_count() < len(column)
    }
    fields = dict.fromkeys([*columns, *values])
    yield _WORDING(
        "fields", [{"field": name, "column": columns.get(name, ""), "values": values.get(name, "")} for name in fields]
    )
    yield from (_WORDING("rejected", line=row.line, reason=row.reason) for row in sorted(rows.rejected)[:_ROWS_SHOWN])
    if rows.doubted is not None:
        yield from (_WORDING("doubted", **row) for row in rows.doubted.sort("line").head(_ROWS_SHOWN).to_dicts())
