"""What a load has done."""

from collections.abc import Sequence

from knockon.flows.findings import Finding, Wording
from knockon.flows.loading.unused import describe_unused
from knockon.flows.session import Session
from knockon.warehouse.build.building import Build
from knockon.warehouse.build.changes import Changes
from knockon.warehouse.ingest.loading import LoadedFile
from knockon.warehouse.ingest.readers import SOURCES
from knockon.warehouse.ingest.readers.layout import Source
from knockon.warehouse.settings import carried_by

MOST_LISTED = 5
_CHANGES = "{data}: {added:,} added, {changed:,} changed, {removed:,} removed, {kept:,} kept"
WORDING = Wording(
    reading="Reading {files:#file}",
    read="{source}: {files:#file}, {read:,} rows read, {loaded:,} loaded, {duplicate:,} duplicate, {rejected:,} rejected. "
    "{disagreed:#row} disagreed with what was loaded before.",
    changes=f"{_CHANGES}.",
    changes_and_kept=f"{_CHANGES} that the new version of their file lacks.",
    statuses="  From {first} to {last}: {counts:#}.",
    statuses_as_of="  From {first} to {last}, as known at {known_at_utc:%Y-%m-%d %H:%M} UTC: {counts:#}.",
    carried="Rows with a value for your own columns: {counts:,}.",
    outranked="{file} is older than what {newer} gave, whose values stand. If it corrects them, load it with --known-at.",
    kept_options="{file} was read with {options}, as it was before.",
    rejected="{rows:#row} in ops.rejected_rows, such as: {reason}",
    doubted="{values:#value} read as unknown, in ops.doubted_values, such as {field} {value:g}, which {reason}.",
    repeats_schedule="The actual times of {share:.0%} of these flights only repeat the schedule, at both ends. They count as "
    "on time, so punctuality may be overstated.",
    unchanged="Already loaded and unchanged: {files:#file}.",
    doubtful_zone="Check the time zone of {airport} ({timezone}): {clock_conflict_share:.0%} of its flights' clocks "
    "disagree with their elapsed times. Correct it under [airports.{airport}] in knockon.toml.",
    checks="All {checks} checks passed.",
    empty_inbox="There is nothing to refresh yet. Put files in {inbox}.",
    still_written="{file} is still being written, so it waits.",
    was_unloaded="{file} was unloaded, so it is passed over.",
)

# A file whose rows a fresher version has all replaced is not in ops.files.
_FILES = """
    select raw.kind as source, count(*) as files, sum(raw.rows_read)::bigint as read,
        coalesce(sum(rows_loaded), 0)::bigint as loaded, sum(coalesce(rows_duplicate, rows_superseded))::bigint as duplicate,
        coalesce(sum(rows_rejected), 0)::bigint as rejected, sum(coalesce(disagreeing_rows, rows_disagreed))::bigint as disagreed
    from raw.files as raw left join ops.files using (file_id)
    where list_contains(?, file_id) group by all order by 1
"""
_OUTRANKED = f"""
    with deliveries as (
        select *, parse_filename(raw.path) as name, coalesce(disagreeing_rows, rows_disagreed) as disagreed
        from raw.deliveries join raw.files as raw using (file_id)
        left join (select file_id, disagreeing_rows from ops.files) using (file_id)
    )
    select new.name as file, arg_max(old.name, old.precedence) as newer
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
_REJECTED = rf"""
    select count(*) as rows, min(reason) as reason from ops.rejected_rows where list_contains(?, file_id)
    group by regexp_replace(reason, '''.*''|\d+', '', 'g') order by rows desc, reason limit {MOST_LISTED}
"""
_DOUBTED = f"""
    select count(*) as "values", first(field order by file_id, line, field) as field,
        first(value order by file_id, line, field) as value, reason
    from ops.doubted_values where list_contains(?, file_id) group by reason order by 1 desc, reason limit {MOST_LISTED}
"""
_REPEATS_SCHEDULE = """
    select sum(repeating_flights) / sum(flights) as share from ops.repeated_schedules
    where file_id between $first and $last and file_id not in (select file_id from raw.files where is_simulated)
    having count(*) > 0
"""
_DOUBTFUL_ZONES = f"""
    select airport, timezone, clock_conflict_share from marts.airports
    where clock_conflict_share > 0.25 and departures + arrivals >= 20 order by 3 desc limit {MOST_LISTED}
"""


def describe_load(
    session: Session, loaded: Sequence[LoadedFile], build: Build, changes: dict[str, Changes]
) -> list[Finding]:
    def each_row(kind: str, query: str, parameters: Sequence[object] | dict[str, object] = ()) -> list[Finding]:
        return [WORDING(kind, **row) for row in session.query(query, parameters).to_dicts()]

    file_ids = [file.file_id for file in loaded if file.file_id is not None]
    findings = each_row("read", _FILES, [file_ids])
    for table, counts in changes.items():
        kept, noun = build.kept_rows[table], SOURCES[table].noun
        kind = "changes_and_kept" if kept else "changes"
        findings.append(WORDING(kind, data=noun[0].upper() + noun[1:], **vars(counts), kept=kept))
        findings += _statuses(session, SOURCES[table], file_ids)
    if "flights" in changes and file_ids and (carried := carried_by(session.settings.mappings)):
        counting = ", ".join(f'count({column.raw_name}) as "{column.name}"' for column in carried)
        filled = session.query(f"select {counting} from raw.flights where list_contains(?, file_id)", [file_ids])
        findings.append(WORDING("carried", counts=filled.row(0, named=True)))
    findings += each_row("outranked", _OUTRANKED, {"files": file_ids})
    for file in [file for file in loaded if file.kept_options][:MOST_LISTED]:
        options = [f"--{name.replace('_', '-')} {value}" for name, value in file.kept_options.items()]
        findings.append(WORDING("kept_options", file=file.path.name, options=options))
    findings += each_row("rejected", _REJECTED, [file_ids])
    findings += each_row("doubted", _DOUBTED, [file_ids])
    if "flights" in changes and file_ids:
        findings += each_row("repeats_schedule", _REPEATS_SCHEDULE, {"first": min(file_ids), "last": max(file_ids)})
    findings += describe_unused({file.path: file.leftovers for file in loaded})
    if unchanged := len(loaded) - len(file_ids):
        findings.append(WORDING("unchanged", files=unchanged))
    if build.checks:
        findings += [*each_row("doubtful_zone", _DOUBTFUL_ZONES), WORDING("checks", checks=build.checks)]
    return findings


def _statuses(session: Session, source: Source, file_ids: list[int]) -> list[Finding]:
    if source.mart is None or not source.mart.statuses:
        return []
    query = _STATUS_COUNTS.format(table=source.mart.table, day=source.mart.day)
    if not (rows := session.query(query, {"files": file_ids, "source": source.table}).rows()):
        return []
    found, first, last = {row[0]: row[1] for row in rows}, min(row[2] for row in rows), max(row[3] for row in rows)
    known_at = max((row[4] for row in rows if row[4]), default=None)
    counts = {status: found[status] for status in source.mart.statuses if status in found}
    return [
        WORDING(
            "statuses_as_of" if known_at else "statuses", first=first, last=last, known_at_utc=known_at, counts=counts
        )
    ]
