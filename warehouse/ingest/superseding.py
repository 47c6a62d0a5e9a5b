"""Merges a file with the other versions at its path: rows that a newer one replaces or withdraws leave `raw`."""

from collections import Counter, defaultdict

from duckdb import DuckDBPyConnection

from knockon.warehouse.ingest.readers import GRAINS

_NEARLY_ALL = 0.85
_ROWS_THAT_SHOW_A_WHOLE_DAY = 4

_VERSIONS = """
    select this.file_id, this.source,
        list(other.file_id) filter (other.precedence < this.precedence),
        list(other.file_id) filter (other.precedence > this.precedence)
    from (from raw.deliveries join raw.files using (file_id) where not is_merged) as this
    join (from raw.deliveries join raw.files using (file_id) where not is_superseded) as other
        on this.path = other.path and this.source = other.source and this.file_id <> other.file_id
    where (this.first_time::date > other.last_time::date or other.first_time::date > this.last_time::date) is not true
    group by all
"""

# Each row of the older versions, with what the newer ones say of it. `fields` has a bit for each value that it holds.
_PAIRED = """
    create or replace temp table paired as
    with keyed as (
        select file_id, hash({key}) as key, any_value(hash({name})) as name, any_value(hash({subject})) as subject,
            any_value(hash({place})) as place, min({date}) as day, min({time}) as time, max({progress}) as progress,
            count(*) as size, bit_or({fields}) as fields, bit_xor(hash({content})) as content, bit_xor(hash({facts})) as facts
        from {table}
        where file_id in ({old}, {new}) and ({within})
        group by all
    ),
    newer as (
        select key, any_value(name) as name, max(size) as size, bit_or(fields) as fields,
            arg_max(content, precedence) as content, arg_max(facts, precedence) as facts
        from keyed join deliveries using (file_id) where file_id in ({new}) group by key
    )
    select older.*, older.name in (select name from newer) as is_held, coalesce(newer.size < older.size, true) as is_lacking,
        not is_lacking and older.fields & newer.fields = older.fields as is_covered,
        newer.content = older.content as is_repeated, newer.facts <> older.facts as may_disagree
    from keyed as older left join newer using (key)
    where older.file_id in ({old})
"""

# A row goes if a newer one has all of its fields, or if a version that lists its whole group lacks it.
_JUDGED = f"""
    create or replace temp table judged as
    with edges as (
        select hash({{place}}) as place, min({{time}}) as first_time, max({{time}}) filter ({{has_event}}) as last_begun
        from {{table}} where file_id in ({{new}}) group by all
    ),
    newest as (
        select max(known_at_utc) as known_at_utc, min(first_time) as first_time, max(last_time) as last_time,
            arg_max(is_open, precedence) as is_open,
            (select max(last_begun) from edges) as last_begun,
            -- A file of changes never repeats a flight to which nothing has happened.
            exists (from paired where is_repeated and progress = 0) as is_snapshot
        from deliveries where file_id in ({{new}})
    ),
    placed as (
        select paired.*,
            (older.is_open or newest.is_open) and newest.known_at_utc is distinct from older.known_at_utc as is_live,
            -- A feed drops flights that have flown, and a rolling window those that it has passed.
            is_lacking and coalesce(
                (is_live and paired.progress > 0)
                or time <= newest.last_begun and (
                    ((is_live or newest.last_time > older.last_time) and time < edges.first_time)
                    or (is_live and newest.first_time > older.first_time and time < newest.first_time + interval 1 day)
                ),
                false
            ) as has_rolled_off,
            paired.progress > 0 or newest.is_snapshot or (not newest.is_open and time <= newest.last_begun) as would_be_listed
        from paired join deliveries as older using (file_id) left join edges using (place) cross join newest
    ),
    groups as (
        select day, subject, count(distinct key) as size, count(distinct key) filter (is_held) as held
        from placed
        where not has_rolled_off and coalesce(day in (select day from paired where is_lacking), true)
        group by all
    ),
    whole_groups as (
        select day, subject from groups
        window same_day as (partition by day)
        qualify held > 0 and held >= {_NEARLY_ALL} * (size - 1)
            -- One row is all the others of a group of two, so the rest of the day has to show a whole version too.
            and sum(held) over same_day >= {_NEARLY_ALL} * (sum(size * (held > 0)::int) over same_day - 1)
            and sum(held) over same_day >= least({_ROWS_THAT_SHOW_A_WHOLE_DAY}, sum(size) over same_day - 1)
    )
    select file_id, key, may_disagree and size = 1 as may_disagree,
        -- Namesakes go together: that one file holds both is what shows them to be two flights.
        (is_covered and (file_id, name) not in (select (file_id, name) from paired where not is_covered))
        or coalesce(is_lacking and not has_rolled_off and would_be_listed and whole_groups.subject is not null, false) as is_gone
    from placed left join whole_groups
        on placed.day is not distinct from whole_groups.day and placed.subject = whole_groups.subject
"""

_IS_GONE = "file_id in ({old}) and (file_id, hash({key})) in (select (file_id, key) from judged where is_gone)"
_DISAGREEMENTS = """
    with doubted as (
        select *, hash({key}) as key from {table}
        where file_id in ({old}, {new}) and hash({key}) in (select key from judged where is_gone and may_disagree)
    )
    select count(distinct key) from doubted as older join doubted as newer using (key)
    where older.file_id in ({old}) and newer.file_id in ({new}) and ({conflict})
"""


def merge_versions(connection: DuckDBPyConnection) -> Counter[str]:
    """Returns, for each raw table, how many rows stay although the new version of their file lacks them."""
    kept: Counter[str] = Counter()
    removed: dict[int, int] = defaultdict(int)
    for file_id, source, older, newer in connection.execute(_VERSIONS).fetchall():
        for old, new in ((older, [file_id]), ([file_id], newer)):
            if old and new:
                _supersede(connection, source, old, new, file_id, removed)
    for file_id, source in connection.execute(
        "select file_id, source from raw.deliveries where not is_merged"
    ).fetchall():
        kept[source] += _count_kept(connection, source, file_id)
    for file_id, count in removed.items():
        _note_removal(connection, file_id, count)
    connection.execute("update raw.deliveries set is_merged = true where not is_merged")
    return kept


def _supersede(
    connection: DuckDBPyConnection, source: str, old: list[int], new: list[int], loaded: int, removed: dict[int, int]
) -> None:
    grain, table = GRAINS[source], f"raw.{source}"
    columns = [name for name in connection.table(table).columns if name not in ("file_id", "line")]
    facts = grain.facts.split(", ") if grain.facts else columns
    connection.execute(f"create or replace temp table deliveries as from raw.deliveries where source = '{source}'")
    [(first, last)] = connection.execute(
        "select first_time::date - 1, last_time::date from deliveries where file_id = ?", [loaded]
    ).fetchall()
    bits = "bigint" if len(columns) < 64 else "hugeint"
    parts = {
        "table": table,
        "old": ", ".join(map(str, old)),
        "new": ", ".join(map(str, new)),
        "within": f"{grain.date} between date '{first}' and date '{last}'" if first else "true",
        "key": grain.key,
        "name": grain.name or grain.key,
        "subject": grain.subject,
        "place": grain.place or grain.subject,
        "date": grain.date,
        "time": grain.time,
        "progress": grain.progress,
        "has_event": grain.has_event,
        "fields": " + ".join(f"({name} is not null)::{bits} * {1 << bit}" for bit, name in enumerate(columns)),
        "content": ", ".join(columns),
        "facts": ", ".join(facts),
        "conflict": " or ".join(f"older.{name} <> newer.{name}" for name in facts),
    }
    connection.execute(_PAIRED.format(**parts))
    connection.execute(_JUDGED.format(**parts))
    [(disagreed,)] = connection.execute(_DISAGREEMENTS.format(**parts)).fetchall()
    connection.execute(
        "update raw.files set rows_disagreed = rows_disagreed + ? where file_id = ?", [disagreed, loaded]
    )
    is_gone = _IS_GONE.format(**parts)
    for file_id, count in connection.execute(
        f"select file_id, count(*) filter ({grain.is_counted}) from {table} where {is_gone} group by file_id"
    ).fetchall():
        removed[file_id] += count
    connection.execute(
        f"delete from {table} where {is_gone}; drop table paired; drop table judged; drop table deliveries"
    )


def _count_kept(connection: DuckDBPyConnection, source: str, file_id: int) -> int:
    """Among the rows of the version that was loaded before this one."""
    [(previous,)] = connection.execute(
        "select max(file_id) from raw.files where file_id < $file and path = (select path from raw.files where file_id = $file)",
        {"file": file_id},
    ).fetchall()
    if previous is None:
        return 0
    names = f"select hash({GRAINS[source].name or GRAINS[source].key}) from raw.{source} where file_id = ?"
    return connection.execute(f"select count(*) from ({names} except {names})", [previous, file_id]).fetchall()[0][0]


def _note_removal(connection: DuckDBPyConnection, file_id: int, count: int) -> None:
    [(read, earlier, unreadable)] = connection.execute(
        "select rows_read, rows_superseded, (select count(*) from raw.unreadable_rows where file_id = $file)"
        " from raw.files where file_id = $file",
        {"file": file_id},
    ).fetchall()
    # A version that replaces all of another is taken to have mended its unreadable rows too.
    if earlier == 0 and count + unreadable == read:
        for table in ("unreadable_rows", "doubted_values"):
            connection.execute(f"delete from raw.{table} where file_id = ?", [file_id])
        count = read
    connection.execute(
        "update raw.files set rows_superseded = $gone, is_superseded = $gone = rows_read where file_id = $file",
        {"gone": earlier + count, "file": file_id},
    )
