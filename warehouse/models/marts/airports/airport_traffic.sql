{{ config(materialized='view') }}

with aspm as (
    select * from {{ ref('aspm_hourly') }}
),

events as (
    select
        origin as airport,
        {{ floor_to('scheduled_departure_utc', 60) }} as hour_utc,
        1 as departures,
        0 as arrivals,
        case when is_cancelled is not true then departure_lateness_min end as departure_lateness_min,
        taxi_out_min,
        case when {{ is_unfinished('departure') }} then scheduled_departure_utc end as unfinished_utc,
        known_at_utc
    from {{ ref('known_flights') }}
    union all by name
    select
        dest as airport,
        {{ floor_to('scheduled_arrival_utc', 60) }} as hour_utc,
        0 as departures,
        1 as arrivals,
        arrival_lateness_min,
        taxi_in_min,
        arrival_delay_min - departure_delay_min as block_delay_min,
        case when {{ is_unfinished('arrival') }} then scheduled_arrival_utc end as unfinished_utc,
        known_at_utc
    from {{ ref('known_flights') }}
),

hours as (
    select
        airport,
        hour_utc,
        {% for event in ['departure', 'arrival'] %}
            sum({{ event }}s)::integer as scheduled_{{ event }}s,
            count({{ event }}_lateness_min)::integer as measured_{{ event }}s,
            100 * avg(({{ event }}_lateness_min < 15)::integer) as on_time_gate_{{ event }}_pct,
            avg({{ event }}_lateness_min) as gate_{{ event }}_delay_min,
        {% endfor %}
        avg(taxi_out_min) as taxi_out_min,
        avg(taxi_in_min) as taxi_in_min,
        avg(case when block_delay_min < 0 then 0 else block_delay_min end) as block_delay_min,
        max(unfinished_utc) as last_unfinished_utc,
        max(known_at_utc) as known_at_utc
    from events
    where hour_utc is not null
    group by airport, hour_utc
),

judged as (
    select
        * exclude (last_unfinished_utc, known_at_utc),
        {{ has_settled('airport', 'hour_utc') }} as has_settled
    from hours
),

from_flights as (
    select
        * exclude (has_settled) replace (
            {% for mean in [
                'on_time_gate_departure_pct', 'gate_departure_delay_min', 'on_time_gate_arrival_pct', 'gate_arrival_delay_min',
                'taxi_out_min', 'taxi_in_min', 'block_delay_min'
            ] %}
                case when has_settled then {{ mean }} end as {{ mean }}{{ ',' if not loop.last }}
            {% endfor %}
        )
    from judged
),

-- ASPM counts more flights than BTS does, so an hour that one of its days lacks is not filled in from the flights.
aspm_days as (
    select distinct
        aspm.airport,
        unnest(
            range(
                {{ to_utc('aspm.local_date::timestamp', 'airports.timezone') }},
                {{ to_utc('(aspm.local_date + 1)::timestamp', 'airports.timezone') }},
                interval 1 hour
            )
        ) as hour_utc
    from (select distinct
        airport,
        local_date
    from aspm) as aspm
    inner join {{ ref('airports') }} as airports on aspm.airport = airports.airport
)

select
    airport,
    hour_utc,
    'aspm' as source,
    * exclude (airport, hour_utc, local_date)
from aspm
union all by name
select
    *,
    'flights' as source
from from_flights
anti join aspm_days on from_flights.airport = aspm_days.airport and from_flights.hour_utc = aspm_days.hour_utc
