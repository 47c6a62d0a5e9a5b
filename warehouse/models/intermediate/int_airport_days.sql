{{ config(materialized='table') }}

with codes as (
    select
        *,
        (md5_number_lower('from ' || airport) >> 1)::bigint as origin_hash,
        (md5_number_lower('to ' || airport) >> 1)::bigint as dest_hash
    from {{ ref('int_flight_codes') }}
    where airport is not null
),

days as (
    select * from {{ ref('int_flight_days') }}
),

zones as (
    select distinct timezone from codes
),

offsets as (
    select
        zones.timezone,
        days.flight_date,
        days.is_shared_day,
        days.is_border_day,
        {% for name, shift in [('offset_before', -1), ('offset_after', 3)] %}
            date_diff(
                'minute',
                {{ to_utc('(days.flight_date + ' ~ shift ~ ')::timestamp', 'zones.timezone') }},
                (days.flight_date + {{ shift }})::timestamp
            )::integer as {{ name }},
        {% endfor %}
        offset_before = offset_after as is_steady
    from zones
    cross join days
)

select
    codes.*,
    offsets.flight_date,
    offsets.is_shared_day,
    offsets.is_border_day,
    case when offsets.is_steady then offsets.offset_before end as utc_offset
from codes
inner join offsets on codes.timezone = offsets.timezone
