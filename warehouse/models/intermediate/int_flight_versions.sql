{{ config(materialized='table') }}

with contested as (
    select * from {{ ref('int_contested_rows') }}
),

vague as (
    select distinct
        flight_key,
        vagueness,
        origin,
        dest,
        scheduled_departure,
        operating_carrier,
        flight_number
    from contested
    where vagueness > 0
),

-- A vague row is a flight that some file names better, for as many look-alikes as that file holds.
named_better as (
    select
        vague.flight_key,
        vague.vagueness,
        count(*) as flights
    from vague
    inner join {{ ref('int_flight_schedules') }} as others
        on
            vague.origin = others.origin
            and vague.dest = others.dest
            and vague.scheduled_departure = others.scheduled_departure
            and vague.vagueness > others.vagueness
            and vague.flight_key <> others.flight_key
    where
        coalesce(vague.operating_carrier = others.operating_carrier, true)
        and (
            vague.flight_number is null
            or vague.flight_number in (others.flight_number, others.marketing_flight_number)
        )
    group by vague.flight_key, vague.vagueness, others.file_id
),

covered as (
    select
        flight_key,
        vagueness,
        max(flights) as flights
    from named_better
    group by all
)

select
    contested.*,
    coalesce(aliases.main_key, xor(contested.flight_key, contested.look_alike << 48)) as flight_id,
    aliases.main_key is null and contested.look_alike < coalesce(covered.flights, 0) as is_named_better,
    coalesce(aliases.main_key = contested.flight_key, true) as has_main_name
from contested
left join covered on contested.flight_key = covered.flight_key and contested.vagueness = covered.vagueness
left join {{ ref('int_flight_aliases') }} as aliases on contested.flight_key = aliases.flight_key
