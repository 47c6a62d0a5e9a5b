"""What `load` says it has done."""

from collections.abc import Sequence

from knockon.flows.session import Session
from knockon.warehouse.building import Build
from knockon.warehouse.changes import count_changes
from knockon.warehouse.loading import LoadedFile

MOST_LISTED = 5
_NOUNS = {
    "flights": "Flights",
    "weather": "Weather hours",
    "forecasts": "Forecasts",
    "aspm": "ASPM hours",
    "surface": "Surface movements",
}
_STATUSES = ("scheduled", "taxiing", "departed", "arrived", "cancelled", "diverted")

# A file whose rows a fresher version has all replaced is not in ops.files.
_FILES = """
    select raw.kind, count(*), sum(raw.rows_read)::bigint, coalesce(sum(rows_loaded), 0)::bigint,
        sum(coalesce(rows_duplicate, rows_superseded))::bigint, coalesce(sum(rows_rejected), 0)::bigint,
        sum(coalesce(disagreeing_rows, rows_disagreed))::bigint
    from raw.files as raw left join ops.files using (file_id)
    where list_contains(?, file_id) group by all order by 1
"""
_OUTRANKED = f"""
    with deliveries as (
        select *, parse_filename(raw.path) as name, coalesce(disagreeing_rows, rows_disagreed) as disagreed
        from raw.deliveries join raw.files as raw using (file_id)
        left join (select file_id, disagreeing_rows from ops.files) using (file_id)
    )
    select new.name, arg_max(old.name, old.precedence)
    from deliveries as new join deliveries as old using (source)
    where list_contains($files, new.file_id) and not list_contains($files, old.file_id) and new.disagreed > 0
        and old.precedence > new.precedence and new.first_time <= old.last_time and old.first_time <= new.last_time
    group by new.name order by 1 limit {MOST_LISTED}
"""
_STATUS_COUNTS = """
    with days as (
        select unnest(range(first_time::date, last_time::date + 1, interval 1 day))::date as day
        from raw.deliveries where list_contains($files, file_id) and source = $source
    )
    select status, count(*), min({day}), max({day}), max(known_at_utc) from marts.{table}
    where {day} in (from days) group by status
"""


def describe_load(session: Session, loaded: Sequence[LoadedFile], build: Build) -> list[str]:
    file_ids = [file.file_id for file in loaded if file.file_id is not None]
    lines = [
        f"{kind}: {counted(files, 'file')}, {read:,} rows read, {new:,} loaded, {duplicate:,} duplicate, "
        f"{rejected:,} rejected. {counted(disagreed, 'row')} disagreed with what was loaded before."
        for kind, files, read, new, duplicate, rejected, disagreed in session.query(_FILES, [file_ids]).iter_rows()
    ]
    sources = sorted({layout.table for file in loaded for layout in file.layouts})
    for source, changes in count_changes(session.draft, sources, build.changed_days).items() if sources else ():
        kept = build.kept_rows[source]
        lines.append(
            f"{_NOUNS[source]}: {changes.added:,} added, {changes.changed:,} changed, {changes.removed:,} removed, "
            f"{kept:,} kept{' that the new version of their file lacks' * bool(kept)}."
        )
        lines += _statuses(session, source, file_ids)
    lines += [
        f"{new} is older than what {old} gave, whose values stand. If it corrects them, load it with --known-at."
        for new, old in session.query(_OUTRANKED, {"files": file_ids}).iter_rows()
    ]
    for file in [file for file in loaded if file.kept_options][:MOST_LISTED]:
        options = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in file.kept_options.items())
        lines.append(f"{file.path.name} was read with {options}, as it was before.")
    lines += _rejections(session, file_ids)
    if unchanged := len(loaded) - len(file_ids):
        lines.append(f"Already loaded and unchanged: {counted(unchanged, 'file')}.")
    if build.checks:
        lines += [*_zone_warnings(session), f"All {build.checks} checks passed."]
    return lines


def _statuses(session: Session, source: str, file_ids: list[int]) -> list[str]:
    if source not in ("flights", "surface"):
        return []
    table, day = ("flights", "flight_date") if source == "flights" else ("surface_movements", "local_date")
    rows = session.query(_STATUS_COUNTS.format(table=table, day=day), {"files": file_ids, "source": source}).rows()
    if not rows:
        return []
    counts, first, last = {row[0]: row[1] for row in rows}, min(row[2] for row in rows), max(row[3] for row in rows)
    known_at = max((row[4] for row in rows if row[4]), default=None)
    return [
        f"  {f'On {first}' if first == last else f'From {first} to {last}'}"
        f"{f', as known at {known_at:%Y-%m-%d %H:%M} UTC' if known_at else ''}: "
        f"{', '.join(f'{counts[status]:,} {status}' for status in _STATUSES if status in counts)}."
    ]


def _rejections(session: Session, file_ids: list[int]) -> list[str]:
    reasons = session.query(
        "select min(reason), count(*) from ops.rejected_rows where list_contains(?, file_id)"
        f" group by regexp_replace(reason, '''.*''|\\d+', '', 'g') order by 2 desc, 1 limit {MOST_LISTED}",
        [file_ids],
    )
    lines = [f"  {count:,} such as: {reason}" for reason, count in reasons.iter_rows()]
    return ["Rejected rows are in ops.rejected_rows:", *lines] if lines else []


def _zone_warnings(session: Session) -> list[str]:
    doubtful = session.query(
        "select airport, timezone, clock_conflict_share from marts.airports"
        f" where clock_conflict_share > 0.25 and departures + arrivals >= 20 order by 3 desc limit {MOST_LISTED}"
    )
    return [
        f"Check the time zone of {airport} ({zone}): {share:.0%} of its flights' clocks disagree with their elapsed "
        f"times. Correct it under [airports.{airport}] in knockon.toml."
        for airport, zone, share in doubtful.iter_rows()
    ]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
