{{ config(materialized='by_day', meta={'days': ['flight_date', ['flights'], 3]}) }}

with flights as (
    select
        *,
        not coalesce(is_cancelled or is_diverted, false) as has_arrived,
        scheduled_departure + departure_delay as gate_out,
        case
            when has_arrived and coalesce(scheduled_arrival + arrival_delay > gate_out, true) then arrival_delay
        end as gate_in_delay
    from {{ ref('int_distinct_flights') }}
)

select
    flight_id,
    flight_date,
    carrier,
    flight_number,
    tail_number,
    origin,
    dest,
    {{ instant('local_departure') }} as scheduled_departure_local,
    {{ instant('scheduled_departure') }} as scheduled_departure_utc,
    {{ instant('scheduled_arrival') }} as scheduled_arrival_utc,
    {{ instant('gate_out') }} as gate_out_utc,
    {{ instant('gate_out + taxi_out') }} as wheels_off_utc,
    {{ instant('scheduled_arrival + gate_in_delay') }} as gate_in_utc,
    departure_delay as departure_delay_min,
    gate_in_delay as arrival_delay_min,
    case when departure_delay > 0 then departure_delay when departure_delay <= 0 or left_on_time then 0 end
        as departure_lateness_min,
    case when gate_in_delay > 0 then gate_in_delay when gate_in_delay <= 0 or (arrived_on_time and has_arrived) then 0 end
        as arrival_lateness_min,
    taxi_out as taxi_out_min,
    case when has_arrived then taxi_in end as taxi_in_min,
    is_cancelled,
    is_diverted,
    cancellation_code,
    {% for cause in ['carrier', 'weather', 'nas', 'security', 'late_aircraft'] %}
        case when gate_in_delay >= 15 or (gate_in_delay is null and {{ cause }}_delay_min > 0) then {{ cause }}_delay_min end
            as {{ cause }}_delay_min,
    {% endfor %}
    distance_mi,
    marketing_carrier,
    has_clock_conflict,
    file_id,
    line
from flights
