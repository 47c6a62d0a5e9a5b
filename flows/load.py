"""`load`: files to `raw`, then dbt and validation."""

from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from knockon.flows.load_summary import MOST_LISTED, counted, describe_load
from knockon.flows.session import Session, say
from knockon.warehouse.building import build_marts
from knockon.warehouse.errors import UserError
from knockon.warehouse.loading import LoadedFile, find_files, load_file
from knockon.warehouse.settings import LoadOptions


def load_paths(session: Session, paths: Sequence[Path], options: LoadOptions) -> None:
    """Load every file or none."""
    files, passed_over = find_files(paths)
    if not files:
        raise UserError(f"There is no data file in {', '.join(map(str, paths))}.")
    loaded, problems = read_files(session, files, options)
    if problems:
        raise UserError("\n".join([*problems, "Nothing was loaded."]))
    finish_load(session, loaded)
    note_passed_over(session, passed_over)


def note_passed_over(session: Session, passed_over: Sequence[Path]) -> None:
    if passed_over:
        names = ", ".join(file.name for file in passed_over[:MOST_LISTED])
        session.summaries.append(f"Passed over {counted(len(passed_over), 'file')} not named like data: {names}.")


def read_files(session: Session, files: Sequence[Path], options: LoadOptions) -> tuple[list[LoadedFile], list[str]]:
    """The files that were read, and what is wrong with each of the others."""
    loaded, problems = [], []
    if files:
        say(f"Reading {counted(len(files), 'file')}")
    for file in tqdm(files, unit="file", leave=False, disable=None):
        try:
            loaded.append(load_file(session.draft, file, options, session.settings.mappings))
        except UserError as error:
            problems.append(str(error))
    return loaded, problems


def finish_load(session: Session, loaded: Sequence[LoadedFile]) -> None:
    session.summaries += describe_load(session, loaded, build_marts(session.draft, session.settings, say))
