{% set fields = [
    'flight_date', 'carrier', 'marketing_carrier', 'flight_number', 'tail_number', 'origin', 'dest', 'local_departure',
    'scheduled_departure', 'scheduled_arrival', 'distance_mi', 'has_clock_conflict', 'is_cancelled', 'is_diverted'
] %}
{% set outcomes = [
    'departure_delay', 'arrival_delay', 'left_on_time', 'arrived_on_time', 'taxi_out', 'taxi_in', 'cancellation_code',
    'carrier_delay_min', 'weather_delay_min', 'nas_delay_min', 'security_delay_min', 'late_aircraft_delay_min'
] %}

with versions as (
    select
        *,
        file_id::bigint * 100000000000000 + line as recency,
        coalesce(is_cancelled = arg_max(is_cancelled, recency) over (partition by flight_id), true) as is_current
    from {{ ref('int_flight_versions') }}
    where not is_named_better
),

-- Each field takes its newest known value, so a file with fewer columns corrects a flight without emptying it.
merged as (
    select
        flight_id,
        {% for field in fields %}
            arg_max({{ field }}, recency) as {{ field }},
        {% endfor %}
        {% for field in outcomes %}
            arg_max(case when is_current then {{ field }} end, recency) as {{ field }},
        {% endfor %}
        arg_min(file_id, recency) as file_id,
        arg_min(line, recency) as line
    from versions
    group by flight_id
)

select
    flight_key as flight_id,
    {% for field in fields + outcomes %}
        {{ field }},
    {% endfor %}
    file_id,
    line
from {{ ref('int_flight_times') }} as flights
where
    not exists (
        select 1 from {{ ref('int_contested_keys') }} as keys
        where keys.flight_key = flights.flight_key
    )
union all
select * from merged
