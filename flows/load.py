"""`load`: files to `raw`, then dbt and validation."""

from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from knockon.flows.session import Session, say
from knockon.warehouse.building import build_marts
from knockon.warehouse.errors import UserError
from knockon.warehouse.loading import LoadedFile, find_files, load_file
from knockon.warehouse.settings import FileHints

_MOST_LISTED = 5


def load_paths(session: Session, paths: Sequence[Path], hints: FileHints) -> None:
    """Load every file or none."""
    files, passed_over = find_files(paths)
    if not files:
        raise UserError(f"There is no data file in {', '.join(map(str, paths))}.")
    loaded, problems = read_files(session, files, hints)
    if problems:
        raise UserError("\n".join([*problems, "Nothing was loaded."]))
    finish_load(session, loaded)
    note_passed_over(session, passed_over)


def note_passed_over(session: Session, passed_over: Sequence[Path]) -> None:
    if passed_over:
        names = ", ".join(file.name for file in passed_over[:_MOST_LISTED])
        session.summaries.append(f"Passed over {counted(len(passed_over), 'file')} not named like data: {names}.")


def read_files(session: Session, files: Sequence[Path], hints: FileHints) -> tuple[list[LoadedFile], list[str]]:
    """The files that were read, and what is wrong with each of the others."""
    loaded, problems = [], []
    if files:
        say(f"Reading {counted(len(files), 'file')}")
    for file in tqdm(files, unit="file", leave=False, disable=None):
        try:
            loaded.append(load_file(session.draft, file, hints, session.settings.mappings))
        except UserError as error:
            problems.append(str(error))
    return loaded, problems


def finish_load(session: Session, loaded: Sequence[LoadedFile]) -> None:
    checks = build_marts(session.draft, session.settings, say)
    lines = _describe(session, [file.file_id for file in loaded if file.file_id is not None])
    lines += [
        f"{file.path.name} replaces {counted(file.rows_replaced, 'row')} of an earlier file at the same path."
        for file in loaded
        if file.rows_replaced
    ]
    if unchanged := sum(file.file_id is None for file in loaded):
        lines.append(f"Already loaded and unchanged: {counted(unchanged, 'file')}.")
    if checks:
        lines += [*_zone_warnings(session), f"All {checks} checks passed."]
    session.summaries += lines


def _describe(session: Session, file_ids: list[int]) -> list[str]:
    kinds = session.query(
        "select kind, count(*), sum(columns('^rows_'))::bigint from ops.files"
        " where list_contains(?, file_id) group by kind order by kind",
        [file_ids],
    )
    reasons = session.query(
        "select min(reason), count(*) from ops.rejected_rows where list_contains(?, file_id)"
        f" group by regexp_replace(reason, '''.*''|\\d+', '', 'g') order by 2 desc, 1 limit {_MOST_LISTED}",
        [file_ids],
    )
    lines = [
        f"{kind}: {counted(files, 'file')}, {read:,} rows read, {loaded:,} loaded, {duplicate:,} duplicate, "
        f"{rejected:,} rejected."
        for kind, files, read, loaded, duplicate, rejected in kinds.iter_rows()
    ]
    [(planned,)] = session.query(
        "select count(*) from marts.flights where list_contains(?, file_id) and is_cancelled is null", [file_ids]
    ).rows()
    if planned:
        lines.append(
            f"{counted(planned, 'flight')} without actual times: these are planned, neither cancelled nor on time."
        )
    if len(reasons):
        lines.append("Rejected rows are in ops.rejected_rows:")
        lines += [f"  {count:,} such as: {reason}" for reason, count in reasons.iter_rows()]
    return lines


def _zone_warnings(session: Session) -> list[str]:
    doubtful = session.query(
        "select airport, timezone, clock_conflict_share from marts.airports"
        f" where clock_conflict_share > 0.25 and departures + arrivals >= 20 order by 3 desc limit {_MOST_LISTED}"
    )
    return [
        f"Check the time zone of {airport} ({zone}): {share:.0%} of its flights' clocks disagree with their elapsed "
        f"times. Correct it under [airports.{airport}] in knockon.toml."
        for airport, zone, share in doubtful.iter_rows()
    ]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
