{{ config(materialized='table') }}

-- Which keys are one flight. Each points at a better name for itself, and the chain's end is the flight's id.
with recursive flights as (
    select * from {{ ref('int_shared_flights') }}
),

names as (
    select
        flight_key,
        origin,
        dest,
        flight_date,
        scheduled_departure,
        unnest([carrier, marketing_carrier]) as carrier,
        unnest([flight_number, marketing_flight_number]) as flight_number
    from flights
),

pairs as (
    -- The same number a little earlier or later. A carrier that is missing, or has an ICAO code that knockon cannot
    -- translate, matches another only at nearly the same time.
    select
        this.flight_key,
        other.flight_key as other_key,
        false as is_codeshare
    from names as this
    inner join
        names as other
        on this.origin = other.origin and this.dest = other.dest and this.flight_number = other.flight_number
    where
        this.flight_key <> other.flight_key
        and case
            when this.carrier = other.carrier
                then
                    coalesce(
                        abs(this.scheduled_departure - other.scheduled_departure) <= 120, this.flight_date = other.flight_date
                    )
            when length(this.carrier) is distinct from length(other.carrier)
                then abs(this.scheduled_departure - other.scheduled_departure) <= 15
        end
    union all
    -- No aircraft leaves on one route twice in half an hour.
    select
        this.flight_key,
        other.flight_key as other_key,
        true as is_codeshare
    from flights as this
    inner join flights as other on this.origin = other.origin and this.dest = other.dest and this.tail_number = other.tail_number
    where this.carrier <> other.carrier and abs(this.scheduled_departure - other.scheduled_departure) <= 30
),

-- The operator is the carrier that a file names as such, or else the one that flies the aircraft's other legs.
legs as (
    select
        *,
        count(tail_number) over (partition by flight_date, tail_number, carrier) as legs
    from flights
    where
        flight_date in (select paired.flight_date from flights as paired inner join pairs on paired.flight_key = pairs.flight_key)
),

named as (
    select
        *,
        max(legs) over name as name_legs,
        bool_or(coalesce(marketing_carrier <> carrier, false)) over name as is_named_operator
    from legs
    where flight_key in (select pairs.flight_key from pairs)
    window name as (partition by flight_date, origin, dest, carrier, flight_number)
),

ranked as (
    select
        *,
        row_number() over (
            order by
                vagueness asc, scheduled_departure is null, is_named_operator desc, length(carrier) asc, name_legs desc,
                flight_number asc, precedence desc, flight_key asc
        ) as place
    from named
),

candidates as (
    select
        pairs.*,
        this.precedence,
        other.place,
        abs(this.scheduled_departure - other.scheduled_departure) as gap_min
    from pairs
    inner join ranked as this on pairs.flight_key = this.flight_key
    inner join ranked as other on pairs.other_key = other.flight_key
    -- A file that holds a number twice means two flights, and only the nearer can be another file's.
    where other.place < this.place and (pairs.is_codeshare or not list_has_any(this.file_ids, other.file_ids))
    qualify
        pairs.is_codeshare
        or rank() over (partition by pairs.other_key, this.precedence, this.carrier order by gap_min, pairs.flight_key) = 1
),

pointers as (
    select
        flight_key,
        first(other_key order by gap_min, place) as other_key
    from candidates
    group by flight_key
),

aliases as (
    select distinct
        other_key as flight_key,
        other_key as main_key
    from pointers
    where other_key not in (select pointing.flight_key from pointers as pointing)
    union all
    select
        pointers.flight_key,
        aliases.main_key
    from pointers
    inner join aliases on pointers.other_key = aliases.flight_key
)

select * from aliases
