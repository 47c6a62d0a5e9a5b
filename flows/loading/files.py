"""Files to `raw`, then dbt and validation."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from knockon.flows.loading.summary import WORDING, describe_load
from knockon.flows.loading.unused import describe_passed_over
from knockon.flows.progress import say
from knockon.flows.session import Session
from knockon.ml.progress import tracked
from knockon.warehouse.build.building import build_marts, warm_up
from knockon.warehouse.build.changes import count_changes, remember_marts
from knockon.warehouse.errors import KnockonError, one_message
from knockon.warehouse.ingest.finding import data_files
from knockon.warehouse.ingest.loading import LoadedFile, load_file
from knockon.warehouse.settings import LoadOptions


def load_paths(session: Session, paths: Sequence[Path], options: LoadOptions) -> None:
    """Load every file or none."""
    files, passed_over = data_files(paths)
    loaded, problems = read_files(session, files, options)
    if problems:
        raise KnockonError(one_message([*problems, "Nothing was loaded."]))
    finish_load(session, loaded)
    session.findings += describe_passed_over(passed_over)


def read_files(
    session: Session, files: Sequence[Path], options: LoadOptions
) -> tuple[list[LoadedFile], list[KnockonError]]:
    """The files that were read, and what is wrong with each of the others."""
    loaded, problems = [], []
    if files:
        say(WORDING("reading", files=len(files)).sentence)
    for file in tracked(files, "Reading", len(files)):
        try:
            loaded.append(
                load_file(session.draft, file, options, session.settings.mappings, partial(warm_up, session.draft))
            )
        except KnockonError as error:
            problems.append(error)
    return loaded, problems


def finish_load(session: Session, loaded: Sequence[LoadedFile]) -> None:
    tables = sorted({layout.source.table for file in loaded for layout in file.layouts})
    remembered = remember_marts(session.draft, tables)
    build = build_marts(session.draft, session.settings, say)
    changes = count_changes(session.draft, tables, build.changed_days, remembered) if tables else {}
    session.findings += describe_load(session, loaded, build, changes)
    file_ids = [file.file_id for file in loaded if file.file_id is not None]
    for table in ("files", "rejected_rows", "doubted_values"):
        session.frames[table] = session.query(f"from ops.{table} where list_contains(?::int[], file_id)", [file_ids])
