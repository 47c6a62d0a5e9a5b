"""Finds the files that paths and folders hold."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from knockon.warehouse.errors import KnockonError
from knockon.warehouse.ingest.readers.reports import is_report
from knockon.warehouse.ingest.readers.streams import HEAD_BYTES, is_data_file


def find_files(paths: Iterable[Path]) -> tuple[list[Path], list[Path]]:
    """The files to load, and what in folders is passed over: for its name, or as it cannot be opened."""
    files: list[Path] = []
    passed_over: list[Path] = []
    for path in paths:
        if not path.exists():
            raise KnockonError(f"{path} does not exist.")
        if not path.is_dir():
            files.append(path)
            continue
        for file in sorted(_entries(path)):
            (files if file.is_file() and _is_data(file, path) else passed_over).append(file)
    return list(dict.fromkeys(file.resolve() for file in files)), passed_over


def data_files(paths: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """The same, but there must be one."""
    files, passed_over = find_files(paths)
    if not files:
        raise KnockonError(f"There is no data file in {', '.join(map(str, paths))}.")
    return files, passed_over


def _entries(folder: Path) -> Iterator[Path]:
    """Its files, through linked folders too, and the folders that are hidden or cannot be listed."""
    seen, unlisted = set(), list[OSError]()
    for parent, folders, files in os.walk(folder, onerror=unlisted.append, followlinks=True):
        if (place := Path(parent).resolve()) in seen:
            folders.clear()
            continue
        seen.add(place)
        hidden = [name for name in folders if name.startswith(".")]
        folders[:] = sorted(set(folders) - set(hidden))
        yield from (Path(parent, name) for name in (*files, *hidden))
    yield from (Path(error.filename) for error in unlisted)


def _is_data(file: Path, folder: Path) -> bool:
    """Most JSON in a folder of data is notes on it, so there only that with weather reports counts."""
    if file.suffix.lower() == ".json" and not file.name.startswith("."):
        with suppress(OSError), file.open("rb") as opened:
            return is_report(opened.read(HEAD_BYTES).decode(errors="replace"))
    return is_data_file(file.relative_to(folder).as_posix())
