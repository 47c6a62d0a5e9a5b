{{ config(materialized='view') }}

{% set events %}
    select
        origin as airport,
        {{ floor_to('scheduled_departure_utc', 60) }} as hour_utc,
        true as departures,
        case when is_cancelled is not true then departure_lateness_min end as departure_lateness_min,
        taxi_out_min,
        scheduled_departure_utc as due_utc,
        {{ is_unfinished('departure') }} as is_unfinished,
        known_at_utc
    from {{ ref('known_flights') }}
    union all by name
    select
        dest as airport,
        {{ floor_to('scheduled_arrival_utc', 60) }} as hour_utc,
        true as arrivals,
        arrival_lateness_min,
        taxi_in_min,
        arrival_delay_min - departure_delay_min as block_delay_min,
        scheduled_arrival_utc as due_utc,
        {{ is_unfinished('arrival') }} as is_unfinished,
        known_at_utc
    from {{ ref('known_flights') }}
{% endset %}

with aspm as (
    select * from {{ ref('aspm_hourly') }}
),

events as (
    {{ events }}
),

-- A mean of doubles needs half the memory of a mean of integers, which counts once years of hours spill to disk.
hours as (
    select
        airport,
        hour_utc,
        {% for event in ['departure', 'arrival'] %}
            count({{ event }}s)::integer as scheduled_{{ event }}s,
            count({{ event }}_lateness_min)::integer as measured_{{ event }}s,
            100 * avg(({{ event }}_lateness_min < 15)::double) as on_time_gate_{{ event }}_pct,
            avg({{ event }}_lateness_min::double) as gate_{{ event }}_delay_min,
        {% endfor %}
        avg(taxi_out_min::double) as taxi_out_min,
        avg(taxi_in_min::double) as taxi_in_min,
        avg(case when block_delay_min < 0 then 0 else block_delay_min::double end) as block_delay_min
    from events
    where hour_utc is not null
    group by airport, hour_utc
),

waiting as (
    {{ waiting_slots(events, 'hour_utc') }}
),

from_flights as (
    select
        hours.* replace (
            {% for mean in [
                'on_time_gate_departure_pct', 'gate_departure_delay_min', 'on_time_gate_arrival_pct', 'gate_arrival_delay_min',
                'taxi_out_min', 'taxi_in_min', 'block_delay_min'
            ] %}
                case when waiting.airport is null then hours.{{ mean }} end as {{ mean }}{{ ',' if not loop.last }}
            {% endfor %}
        )
    from hours
    left join waiting on hours.airport = waiting.airport and hours.hour_utc = waiting.hour_utc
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
