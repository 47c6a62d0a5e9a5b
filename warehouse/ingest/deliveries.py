"""Records how fresh each delivery is, and ranks them: where two disagree, the higher wins."""

from datetime import date, datetime, timedelta

from duckdb import DuckDBPyConnection

from knockon.warehouse.errors import KnockonError
from knockon.warehouse.ingest.readers import GRAINS

# Around a file's last active day lie its last event and the flights that were then unfinished.
_TIMING_MARGIN = timedelta(2)

# A correction has no later event than what it corrects, so by its contents alone it would lose.
_AMENDMENTS = """
    with deliveries as (
        select *, coalesce(stated_at_utc, last_event_utc) as own_utc,
            row_count / (epoch(last_time - first_time) + 86400) as density
        from raw.deliveries left join (select file_id, path from raw.files) using (file_id)
    )
    select later.file_id, later.source, max(earlier.own_utc) as amends_until_utc
    from (
        -- A feed's files get ever fresher, which leaves few to compare.
        from deliveries
        qualify stated_at_utc is null
            and coalesce(own_utc < max(own_utc) over (partition by source order by changed_at_utc, file_id), true)
    ) as later
    join deliveries as earlier
        on later.source = earlier.source
        and later.first_time <= earlier.last_time + interval 1 day and earlier.first_time <= later.last_time + interval 1 day
    where (earlier.changed_at_utc, earlier.file_id) < (later.changed_at_utc, later.file_id)
        and coalesce(earlier.own_utc > later.own_utc, true)
        and case
            -- Without any event, it can be as fresh as any instant before its first flight was due.
            when later.own_utc is null then coalesce(earlier.own_utc <= later.first_due_utc, true)
            -- A corrected copy: the same period, and no less of it over.
            when (later.first_time, later.last_time) = (earlier.first_time, earlier.last_time)
                and later.progress >= earlier.progress then true
            -- Snapshots of a day in progress are ordered by what they show.
            when later.is_open or (earlier.is_open and earlier.own_utc < later.own_utc + interval 1 day) then false
            -- Anything but an earlier edition of a file that grows or rolls forward.
            else later.first_time > earlier.first_time or later.last_time >= earlier.last_time
                or later.density < earlier.density / 4
                or (later.path = earlier.path and later.first_time::date = earlier.first_time::date)
        end
    group by all
"""
_RANKING = f"""
    update raw.deliveries set amends_until_utc = ranked.amended, known_at_utc = ranked.known, precedence = ranked.place
    from (
        select file_id, source, amendments.amends_until_utc as amended,
            coalesce(stated_at_utc, last_event_utc) as known,
            row_number() over (order by coalesce(amended, known) nulls first, changed_at_utc, file_id) as place
        from raw.deliveries left join ({_AMENDMENTS}) as amendments using (file_id, source)
    ) as ranked
    where deliveries.file_id = ranked.file_id and deliveries.source = ranked.source
        and (amends_until_utc, known_at_utc, precedence) is distinct from (ranked.amended, ranked.known, ranked.place)
"""


def register(
    connection: DuckDBPyConnection, source: str, file_id: int, changed_at: datetime, stated_at: datetime | None = None
) -> None:
    """Note a file's rows in one raw table, if it has any."""
    grain = GRAINS[source]
    connection.execute(
        f"""
        insert into raw.deliveries by name
        select $file as file_id, $source as source, $changed as changed_at_utc, $stated::timestamp as stated_at_utc,
            count(*) as row_count, sum(step) as progress, min(time) as first_time, max(time) as last_time,
            coalesce(max(time) filter (has_event), min(time))::date as last_active_date,
            not $by_dbt as is_timed, case when not $by_dbt then max(time) end as last_event_utc,
            false as is_open, false as is_merged
        from (
            select {grain.time} as time, {grain.progress} as step, {grain.has_event} as has_event
            from raw.{source} where file_id = $file
        )
        having count(*) > 0
        """,
        {
            "file": file_id,
            "source": source,
            "changed": changed_at,
            "stated": stated_at,
            "by_dbt": grain.is_timed_by_dbt,
        },
    )


def forget_timing(connection: DuckDBPyConnection) -> None:
    """For when an airport's zone may have changed. A file that has lost rows can no longer be timed."""
    connection.execute(
        "update raw.deliveries set is_timed = false"
        " where list_contains(?, source) and file_id in (select file_id from raw.files where rows_superseded = 0)",
        [[source for source, grain in GRAINS.items() if grain.is_timed_by_dbt]],
    )


def days_to_time(connection: DuckDBPyConnection) -> list[list[str]]:
    """First and last dates of the rows that dbt needs, to find the last events that are not known yet."""
    ranges: list[list[date]] = []
    query = "select distinct last_active_date from raw.deliveries where not is_timed order by 1"
    for (day,) in connection.execute(query).fetchall():
        if ranges and day - _TIMING_MARGIN <= ranges[-1][1]:
            ranges[-1][1] = day + _TIMING_MARGIN
        else:
            ranges.append([day - _TIMING_MARGIN, day + _TIMING_MARGIN])
    return [list(map(str, dates)) for dates in ranges]


def store_timing(connection: DuckDBPyConnection) -> None:
    """Keep what dbt found, as it cannot be found again once newer deliveries have replaced some rows."""
    connection.execute(
        """
        update raw.deliveries
        set is_timed = true, last_event_utc = found.last_event_utc, is_open = found.is_open, first_due_utc = found.first_due_utc
        from knockon_working.int_last_events as found
        where deliveries.file_id = found.file_id and deliveries.source = found.source
        """
    )
    contradicted = connection.execute(
        "select path, last_event_utc from raw.deliveries join raw.files using (file_id)"
        " where not is_merged and last_event_utc > stated_at_utc and json_exists(hints, 'known_at')"
    ).fetchone()
    if contradicted:
        raise KnockonError(
            f"{contradicted[0]} has an actual time of {contradicted[1]:%Y-%m-%d %H:%M} UTC, which is after --known-at. "
            "That option is in UTC unless it has an offset. Nothing was loaded."
        )
    connection.execute("update raw.deliveries set stated_at_utc = last_event_utc where last_event_utc > stated_at_utc")


def rank(connection: DuckDBPyConnection) -> None:
    connection.execute(_RANKING)
