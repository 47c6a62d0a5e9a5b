"""What a load has left out: columns, sheets, files and folders."""

import json
from collections.abc import Sequence
from pathlib import Path

from knockon.flows.findings import Finding, Wording
from knockon.warehouse.ingest.readers.unused import Leftovers

_MOST_NAMES = 20
_WORDING = Wording(
    unused_columns="Not used, of {file}: the {noun} {shown}.",
    looks_like="  {column!r} looks like {field}. If it is, add {field} = {quoted} to a mapping's columns in knockon.toml.",
    unused_parts="Not used, of {file}: {parts}.",
    assumed="{file}: {assumption}",
    passed_over="Passed over {files:,} not named like data, or hidden, or unreadable: {names}.",
)


def describe_unused(files: dict[Path, Leftovers]) -> list[Finding]:
    """Once for all the files of which the same is to be said."""
    alike: dict[str, list[Path]] = {}
    for path, leftovers in files.items():
        alike.setdefault(repr(leftovers), []).append(path)
    findings = []
    for path, *others in alike.values():
        first = files[path]
        file, columns = path.name + f" and {len(others):,} more" * bool(others), list(first.columns)
        if columns:
            shown = [*map(repr, columns[:_MOST_NAMES])]
            shown += [f"and {len(columns) - len(shown)} more in ops.files"] * (len(columns) > len(shown))
            noun = "column" + "s" * (len(columns) > 1)
            findings.append(_WORDING("unused_columns", file=file, noun=noun, shown=shown, columns=columns))
        findings += [
            _WORDING("looks_like", column=column, field=field, quoted=json.dumps(column, ensure_ascii=False))
            for column, field in first.columns.items()
            if field
        ]
        findings += [_WORDING("unused_parts", file=file, parts=first.parts)] * bool(first.parts)
        findings += [_WORDING("assumed", file=file, assumption=assumption) for assumption in first.assumptions]
    return findings


def describe_passed_over(files: Sequence[Path]) -> list[Finding]:
    return [_WORDING("passed_over", files=len(files), names=[file.name for file in files[:_MOST_NAMES]])] * bool(files)
